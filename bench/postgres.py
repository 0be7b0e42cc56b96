"""A throwaway PostgreSQL on loopback. It is not tuned, and every commit is on disk before its reply."""

import os
import re
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import servers

USER = "postgres"
PASSWORD = secrets.token_hex(16)


@dataclass(frozen=True)
class Postgres:
    port: int
    pid: int

    def query(self, statement: str) -> str:
        server = ["--host", "127.0.0.1", "--port", str(self.port), "--username", USER]
        command = [program("psql"), *server, "--no-psqlrc", "--no-align", "--tuples-only", "--command", statement]
        return subprocess.check_output(command, env={"PGPASSWORD": PASSWORD}, text=True).strip()

    def version(self) -> str:
        return self.query("SHOW server_version").split()[0]

    @contextmanager
    def database(self) -> Iterator[str]:
        """Gives the URL of an empty one. It is dropped afterwards, so that its vacuuming slows no later run."""
        name = f"fleet_{secrets.token_hex(4)}"
        self.query(f"CREATE DATABASE {name}")
        yield f"postgres://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"
        self.query(f"DROP DATABASE {name} WITH (FORCE)")

    def wal_bytes(self) -> int:
        return int(self.query("SELECT pg_current_wal_lsn() - '0/0'"))

    def cpu_seconds(self) -> float:
        """Of all its processes, those that have ended included."""
        ticks = (int(field) for stat in self.read_each("stat") for field in stat.rpartition(")")[2].split()[11:15])
        return sum(ticks) / os.sysconf("SC_CLK_TCK")

    def resident_mib(self) -> float:
        """Of all its processes, with each shared page counted once."""
        return sum(map(int, re.findall(r"\bPss:\s+(\d+)", "".join(self.read_each("smaps_rollup"))))) / 1024

    def read_each(self, name: str) -> Iterator[str]:
        for pid in [self.pid, *Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()]:
            with suppress(FileNotFoundError, ProcessLookupError):
                yield Path(f"/proc/{pid}/{name}").read_text()


@contextmanager
def start(beside: Path) -> Iterator[Postgres]:
    """PostgreSQL refuses to run as root, so its folder is not inside ours, which only we can enter."""
    owner, port = USER if os.geteuid() == 0 else None, servers.free_port()
    with tempfile.TemporaryDirectory(dir=beside.resolve().parent) as folder:

        def run(name: str, *arguments: str) -> None:
            command = [program(name), "--pgdata", "data", *arguments]
            ended = subprocess.run(command, cwd=folder, env={}, user=owner, group=owner, capture_output=True, text=True)
            if ended.returncode:
                log = Path(folder, "log")
                raise SystemExit(f"{name} failed:\n{ended.stderr}{log.read_text() if log.exists() else ''}")

        password = Path(folder, "password")
        password.write_text(PASSWORD)
        if owner:
            for path in (folder, password):
                shutil.chown(path, owner, owner)
        run("initdb", "--username", USER, "--pwfile", password.name, "--auth", "scram-sha-256", "--encoding", "UTF8")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=on -c synchronous_commit=on"
        run("pg_ctl", "start", "--log", "log", "--options", settings)
        try:
            yield Postgres(port, int(Path(folder, "data/postmaster.pid").read_text().split()[0]))
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")


def program(name: str) -> str:
    """Debian keeps each version's programs off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    return str(found[-1]) if found else shutil.which(name) or name
