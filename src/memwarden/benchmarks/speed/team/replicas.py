"""Replicas of `memwarden serve`, each with its own clone, state folder and key."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from memwarden.benchmarks.enforcement.stage import OPERATOR, Repository
from memwarden.benchmarks.scratch import Scratch, scratch_project
from memwarden.benchmarks.stdio_client import McpError
from memwarden.ledger.keys import Keys

SETTINGS = {f"limit_{number}": 1000 + number for number in range(50)}
"""What `settings.toml` holds, for facts to cite."""
_REPLICAS = 2
_SERVE = (sys.executable, "-m", "memwarden", "serve", "--rate-limit", "0")


class Replica:
    def __init__(self, scratch: Scratch, env: Mapping[str, str]) -> None:
        self.scratch = scratch
        self.port = 0
        self._env = {**os.environ, **scratch.env, **env}
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        """On the port that it had before, if it has run."""
        log = self.scratch.home / "serve.log"
        with log.open("a") as errors:
            self._process = subprocess.Popen(
                [*_SERVE, "--port", str(self.port), "--project", self.scratch.root],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        assert self._process.stdout
        if (address := re.search(r":(\d+)$", self._process.stdout.readline())) is None:
            raise McpError(f"A replica did not start: {log.read_text()[-1500:]}")
        self.port = int(address[1])

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def operate(self, tool: str, **arguments: str) -> dict[str, object]:
        with self.scratch.warden() as warden:
            result = warden.call(tool, arguments, caller=OPERATOR)
        if not result.allowed:
            raise McpError(f"{tool}: {result.text}")
        return result.data


@contextmanager
def two_replicas(database_url: str, env: Mapping[str, str]) -> Iterator[list[Replica]]:
    with ExitStack() as stack:
        places = [stack.enter_context(scratch_project()) for _ in range(_REPLICAS)]
        keys = ", ".join(f'"{Keys(place.home).public}"' for place in places)
        files = {
            "memwarden.toml": f'[team]\nproject = "load"\nkeys = [{keys}]\n',
            "settings.toml": "".join(f"{name} = {value}\n" for name, value in SETTINGS.items()),
        }
        origin = Repository.create(places[0].root.with_name("origin"), files)
        replicas = [Replica(Scratch(p.root, p.home, database_url), env) for p in places]
        for replica in replicas:
            Repository(replica.scratch.root).git("pull", "-q", str(origin.root), "main")
            replica.operate("trust")
            stack.callback(replica.kill)
            replica.start()
        yield replicas
