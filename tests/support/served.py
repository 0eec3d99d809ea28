"""A real `memwarden serve` process on a free loopback port."""

import os
import re
import subprocess
import tempfile
from contextlib import ExitStack

import httpx2

from tests.support.workspace import MEMWARDEN


class Api(httpx2.Client):
    """An HTTP client that holds a token. `api.tool(name, **arguments)` gives the result's JSON."""

    def tool(self, name, /, **arguments):
        response = self.post(f"/api/tools/{name}", json=arguments)
        assert response.status_code == 200, response.text
        return response.json()

    def ok(self, name, /, **arguments):
        result = self.tool(name, **arguments)
        assert result["outcome"] == "ALLOW", result
        return result

    def read(self, path, /, **parameters):
        response = self.get(path, params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def declare(self, mode="STRICT"):
        self.ok("memory_query")
        self.ok("memory_set_mode", mode=mode)
        return self


class Served:
    """`with Served(workspace, "--rate-limit", "5") as served`. Two on a workspace are replicas.

    `url` is where it listens, `banner` what it printed, and `link` the one-time sign-in link.
    """

    def __init__(self, workspace, *options, operator=True, env=None):
        self.workspace = workspace
        self._command = [*MEMWARDEN, "serve", "--port", "0", *options]
        self._env = os.environ | {"MEMWARDEN_HOME": str(workspace.warden.home)} | (env or {})
        if operator:
            self._env["MEMWARDEN_OPERATOR_TOKEN"] = workspace.operator_token

    def __enter__(self):
        with ExitStack() as stack:
            self._stderr = stack.enter_context(tempfile.NamedTemporaryFile())
            self.process = stack.enter_context(
                subprocess.Popen(
                    self._command,
                    cwd=self.workspace.root,
                    env=self._env,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    text=True,
                )
            )
            stack.callback(self.stop)
            self.banner = ""
            while "  Console " not in self.banner:
                line = self.process.stdout.readline()
                assert line, f"serve did not start: {self.banner}{self.log()}"
                self.banner += line
            self.url = re.search(r" on (http://\S+)", self.banner)[1]
            self.link = (re.findall(r"Console +(http://\S+)", self.banner) or [None])[0]
            self._open = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._open.close()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def log(self):
        with open(self._stderr.name) as file:  # noqa: PTH123
            return file.read()

    def token(self, name, role="agent", **more):
        return self.workspace.operator.ok("token_create", name=name, role=role, **more)["token"]

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # It is plain HTTP, and loading the certificate store would take most of a test's time.
        api = Api(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)
        self._open.callback(api.close)
        return api

    def operator(self):
        return self.client(self.workspace.operator_token)

    def agent(self, name="bot", **more):
        return self.client(self.token(name, **more))
