"""A throwaway PostgreSQL server on a private socket, for benchmarks and tests."""

import os
import secrets
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

_USER = "memwarden"
_UNPRIVILEGED = "nobody"


class ServerError(RuntimeError):
    """The server could not be set up, started or stopped."""


class PostgresServer:
    """Everything that it touches is in `folder`, so it can stop no other server."""

    def __init__(self, programs: Path, folder: Path) -> None:
        self.data = folder / "data"
        self.password = secrets.token_hex(12)
        self._folder = folder
        self._programs = programs
        self._account: dict[str, Any] = {}

    def url(self, database: str = "postgres") -> str:
        socket = quote(str(self._folder), safe="")
        # An empty `hostaddr`, or a PGHOSTADDR in the environment would name another server.
        return f"postgresql://{_USER}:{self.password}@{socket}:5432/{database}?hostaddr="

    def create(self, durable: bool) -> None:
        if find_spec("psycopg") is None:
            raise ServerError("PostgreSQL needs memwarden's `postgres` extra.")
        if not (self._programs / "initdb").exists():
            raise ServerError(f"{self._programs} does not hold PostgreSQL's initdb.")
        (secret := self._folder / "password").write_text(self.password)
        if os.geteuid() == 0:
            self._leave_root()
        options = ("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
        self._run("initdb", f"--username={_USER}", f"--pwfile={secret}", *options)
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '{self._folder}'\n")
            settings.write(f"port = 5432\nmax_connections = 200\nfsync = {durable}\n")

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--timeout=120", f"--log={self._folder / 'log'}")

    def crash(self) -> None:
        """Stop with no checkpoint, so that the next start recovers from the write-ahead log."""
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _leave_root(self) -> None:
        """PostgreSQL refuses to run as root."""
        import pwd

        account = pwd.getpwnam(_UNPRIVILEGED)
        self._account = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        for path in (self._folder, *self._folder.iterdir()):
            os.chown(path, account.pw_uid, account.pw_gid)
        if not _open_to_all(self._programs):
            # Installed under root's own folders, where that account cannot see it.
            copy = shutil.copytree(self._programs.parent, self._folder / "server", symlinks=True)
            self._programs = copy / self._programs.name

    def _run(self, program: str, *arguments: str) -> None:
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            env={"PATH": os.defpath, "PGDATA": str(self.data), "LC_ALL": "C", "TZ": "GMT"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **self._account,
        )
        if done.returncode:
            log = self._folder / "log"
            tail = log.read_text(errors="replace")[-1000:] if log.exists() else ""
            raise ServerError(f"{program} failed: {done.stderr.strip()}\n{tail}".strip())


def _open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents))


def _temporary_folder() -> Path:
    """One that the server's account can enter, and short enough for the path of a socket."""
    usual = Path(tempfile.gettempdir()).resolve()
    return usual if _open_to_all(usual) and len(bytes(usual)) < 60 else Path("/tmp")


@contextmanager
def postgres_server(programs: Path, *, durable: bool = True) -> Iterator[PostgresServer]:
    """`programs` is the folder with `initdb` and `pg_ctl`, of a server that has pgvector."""
    with tempfile.TemporaryDirectory(prefix="memwarden-pg-", dir=_temporary_folder()) as folder:
        server = PostgresServer(programs.resolve(), Path(folder))
        server.create(durable)
        try:
            server.start()
            yield server
        finally:
            server.crash()
