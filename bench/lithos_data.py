"""Writes a large board as Lithos's database, for `fleetbook import lithos` to read."""

import json
import random
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

AGENTS = [f"agent-{number}" for number in range(100)]
PROJECTS = [f"project-{number}" for number in range(10)]
CHILDREN = 19
SUMMARY = "The vendor charges for each seat, and the price falls by a tenth above 500 seats."
SCHEMA = """
    CREATE TABLE tasks (id, title, description, status, task_type, created_by, created_at, resolved_at, tags, metadata);
    CREATE TABLE task_edges (from_task_id, to_task_id, type, created_by, created_at);
    CREATE TABLE findings (id, task_id, agent, summary, created_at);
"""


@dataclass(frozen=True)
class Epic:
    id: str
    children: list[str]
    is_open: bool


def write(file: Path, tasks: int, findings: int, open_share: float) -> list[Epic]:
    """Tasks come in epics. Every other child waits for the one before it, and findings fall on any child."""
    chance = random.Random(1)
    count = tasks // (CHILDREN + 1)
    epics = [
        Epic(fresh_id(chance), [fresh_id(chance) for _ in range(CHILDREN)], chance.random() < open_share)
        for _ in range(count)
    ]
    children = [child for epic in epics for child in epic.children]
    posts = (
        (fresh_id(chance), chance.choice(children), chance.choice(AGENTS), SUMMARY, moment(tasks + number))
        for number in range(findings)
    )
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(SCHEMA)
        database.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", task_rows(epics))
        database.executemany("INSERT INTO task_edges VALUES (?, ?, ?, ?, ?)", edge_rows(epics))
        database.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?)", posts)
    return epics


def task_rows(epics: list[Epic]) -> Iterator[tuple[str | None, ...]]:
    for index, epic in enumerate(epics):
        for number, task in enumerate([epic.id, *epic.children], start=index * (CHILDREN + 1)):
            yield (
                task,
                f"Compare the prices of vendor {number}",
                "Collect the list price, the discounts and the terms, and say where each figure came from.",
                "open" if epic.is_open else "completed",
                "epic" if task == epic.id else "task",
                AGENTS[index % len(AGENTS)],
                moment(number),
                None if epic.is_open else moment(number + 60),
                json.dumps(["research", f"area-{number % 7}"]),
                json.dumps({"project": PROJECTS[index % len(PROJECTS)], "priority": number % 3}),
            )


def edge_rows(epics: list[Epic]) -> Iterator[tuple[str, ...]]:
    for epic in epics:
        for child in epic.children:
            yield epic.id, child, "parent_child", AGENTS[0], moment(0)
        for before, after in zip(epic.children[::2], epic.children[1::2], strict=False):
            yield before, after, "blocks", AGENTS[0], moment(0)


def fresh_id(chance: random.Random) -> str:
    return str(uuid.UUID(int=chance.getrandbits(128), version=4))


def moment(second: int) -> str:
    return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=second)).isoformat()
