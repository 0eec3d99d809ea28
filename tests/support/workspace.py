"""A real git repository with a Warden on it, and the people and agents who use it."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cached_property
from unittest import mock

from typer.testing import CliRunner

from memwarden import Warden
from memwarden.cli.app import build_app
from memwarden.enforcement import Role
from memwarden.project.caller import Caller
from memwarden.project.membership import DATABASE_VARIABLE, read_membership
from memwarden.store.log import LogFilter, read_log
from tests.support import postgres

MEMWARDEN = [sys.executable, "-m", "memwarden"]


class Client:
    """`client("memory_write", type="note", summary="...")` gives a Result."""

    def __init__(self, warden, caller):
        self.warden, self.caller = warden, caller

    def __call__(self, tool, /, **arguments):
        return self.warden.call(tool, arguments, caller=self.caller)

    def ok(self, tool, /, **arguments):
        result = self(tool, **arguments)
        assert result.allowed, result.text
        return result

    def note(self, summary, **more):
        return self.ok("memory_write", **{"type": "note", "summary": summary} | more)["memory"][
            "id"
        ]

    def recall(self, query="", **more):
        return self.ok("memory_query", query=query, **more)["memories"]


class Workspace:
    def __init__(self, root, services=()):
        self.root = root
        self.ahead = timedelta()
        """Add to it to move the Warden's clock."""
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q")
        self.warden = Warden(root, clock=lambda: datetime.now(UTC) + self.ahead, services=services)
        self.operator = Client(self.warden, Caller(role=Role.OPERATOR))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.warden.close()

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Work")

    def trust(self, policy):
        self.write({"memwarden.toml": policy})
        self.operator.ok("trust")

    def agent(self, mode="STRICT", **caller):
        """A new session that has queried and declared `mode`, or with None has done nothing."""
        client = Client(self.warden, Caller(**caller))
        if mode is not None:
            client.recall()
            client.ok("memory_set_mode", mode=mode)
        return client

    def log(self, **wanted):
        with self.warden.reading() as call:
            return list(read_log(call.read.connection, LogFilter(**wanted)))

    def sql(self, statement, *parameters):
        """Go behind the gate."""
        if url := os.environ.get(DATABASE_VARIABLE):
            schema = f'"memwarden_{read_membership(self.warden.project).name}"'
            return postgres.sql(url, statement, *parameters, schema=schema)
        with closing(sqlite3.connect(self.warden.project.store_path)) as database, database:
            return database.execute(statement, parameters).fetchall()

    @cached_property
    def operator_token(self):
        return self.operator.ok("token_create", name="tests", role="operator")["token"]

    def cli(self, *arguments, operator=False, input=None):
        """Run the command line in this process. The result has `exit_code` and `output`."""
        env = {"CLAUDE_PROJECT_DIR": str(self.root)}
        if operator:
            env["MEMWARDEN_OPERATOR_TOKEN"] = self.operator_token
        with mock.patch.dict(os.environ, env):
            words = [str(argument) for argument in arguments]
            return CliRunner().invoke(build_app(), words, input=input, catch_exceptions=False)

    def cli_json(self, *arguments, operator=False):
        return json.loads(self.cli(*arguments, "--json", operator=operator).stdout)
