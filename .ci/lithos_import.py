"""Compares every row of a Lithos database with what a server that has imported it gives back."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

Rows = list[dict[str, Any]]
EMPTY = {"tags": "[]", "metadata": "{}"}


def fetch(path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['FLEETBOOK_OPERATOR_KEY']}", "Content-Type": "application/json"}
    request = Request(sys.argv[2] + path, None if body is None else json.dumps(body).encode(), headers)
    with build_opener(ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def tool(name: str, **arguments: object) -> Any:
    call = {"name": f"lithos_{name}", "arguments": arguments}
    reply = fetch("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    return reply["result"]["structuredContent"]


def rows(database: sqlite3.Connection, table: str, *unshown: str) -> Rows:
    return [
        {
            key: json.loads(value or EMPTY[key]) if key in EMPTY else value
            for key, value in dict(row).items()
            if key not in unshown
        }
        for row in database.execute(f"SELECT * FROM {table}")
    ]


def tables(database: sqlite3.Connection) -> Iterator[tuple[str, Rows, Rows]]:
    """Each table's name, its rows, and the server's."""
    agents = tool("agent_list", include_archived=True)["agents"]
    yield "agents", rows(database, "agents"), [tool("agent_info", id=it["id"])["result"] for it in agents]
    tasks = tool("task_list", with_claims=True)["tasks"]
    yield "tasks", rows(database, "tasks"), tasks
    edges = [tool("task_edge_list", task_id=it["id"], direction="outgoing")["edges"] for it in tasks]
    yield "task_edges", rows(database, "task_edges", "id"), [edge for some in edges for edge in some]
    findings = rows(database, "findings")
    lists = [tool("finding_list", task_id=task)["findings"] for task in {it["task_id"] for it in findings}]
    yield "findings", findings, [finding for some in lists for finding in some]
    yield "access_log", rows(database, "access_log", "id"), fetch("/audit?limit=1000")["entries"]

    # A claim that has run out is shown only in a count.
    claims, now = rows(database, "claims", "id", "claimed_at"), datetime.now(UTC)
    live = [it for it in claims if datetime.fromisoformat(it["expires_at"]) > now]
    yield "live claims", live, [{"task_id": task["id"], **claim} for task in tasks for claim in task["claims"]]
    yield "claim counts", [{"open_claims": len(live), "expired_claims": len(claims) - len(live)}], [tool("stats")]


def main(file: Path) -> None:
    database = sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)
    database.row_factory = sqlite3.Row
    is_whole = True
    for name, given, back in tables(database):
        lost = [row for row in given if not any(row.items() <= own.items() for own in back)]
        print(f"{name}: {len(given)} given, {len(back)} back, {len(lost)} lost or changed", *lost, sep="\n  ")
        is_whole &= not lost and len(given) == len(back)
    sys.exit(not is_whole)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
