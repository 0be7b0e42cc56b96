"""Messages that wait on disk, in SQLite. Threads and processes may share a file."""

import hashlib
import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import FleetbookError
from .identity import Identity
from .mail import Refusal
from .transport import encoded

MOST_BYTES = 256 << 20
# A position is never used twice, so a slow process cannot settle a newer message in place of the one it sent.
SCHEMA = """
PRAGMA synchronous = EXTRA;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS letters (position INTEGER PRIMARY KEY AUTOINCREMENT, problem BLOB, letter BLOB NOT NULL);
"""
# Closing a descriptor of a file drops every lock that this process has on it, SQLite's too.
_making = threading.Lock()


def default_path(identity: Identity) -> Path:
    """One file for each server and agent. The key stands in for an agent whose id is not told."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    name = hashlib.sha256(encoded([identity.url, identity.agent or identity.key])).hexdigest()[:32]
    return Path(state, "fleetbook", f"outbox-{name}.db")


class Outbox:
    """The file is made when the first message must wait."""

    def __init__(self, path: Path, size: int) -> None:
        self._path, self._size = path.absolute(), size

    def add(self, letter: dict[str, Any]) -> None:
        content = encoded(letter)
        with self._opened() as database:
            database.execute("BEGIN IMMEDIATE")
            count, held = database.execute("SELECT count(*), total(length(letter)) FROM letters").fetchone()
            if count >= self._size or held + len(content) > MOST_BYTES:
                raise FleetbookError(0, "outbox_full", f"{self._path} is full, with {count} waiting or refused")
            database.execute("INSERT INTO letters (letter) VALUES (?)", [content])

    def first(self) -> tuple[int, dict[str, Any]] | None:
        rows = self._run("SELECT position, letter FROM letters WHERE problem IS NULL ORDER BY position LIMIT 1")
        return next(((position, json.loads(letter)) for position, letter in rows), None)

    def remove(self, position: int) -> None:
        self._run("DELETE FROM letters WHERE position = ?", position)

    def refuse(self, position: int, error: FleetbookError) -> None:
        self._run("UPDATE letters SET problem = ? WHERE position = ?", encoded(error.problem), position)

    def refusals(self, after: int = 0) -> list[Refusal]:
        query = "SELECT position, letter, problem FROM letters WHERE position > ? AND problem NOTNULL ORDER BY position"
        rows = self._run(query, after)
        read = ((position, json.loads(letter), json.loads(problem)) for position, letter, problem in rows)
        return [Refusal(at, letter, FleetbookError.of(problem["status"], problem)) for at, letter, problem in read]

    def _run(self, statement: str, *values: object) -> list[Any]:
        if not os.path.exists(self._path):
            return []
        with self._opened() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _making, suppress(FileExistsError):
                self._path.touch(mode=0o600, exist_ok=False)
            with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.executescript(SCHEMA)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise FleetbookError(0, "outbox_failed", f"cannot use {self._path}: {error}") from error
