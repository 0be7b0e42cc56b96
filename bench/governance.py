"""A plan, a blast radius and the other questions, over many cards and a million recorded acts."""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import calls
import report
import servers
import tool_server
import tools
from calls import operator
from corpus import Writer
from load import Request, Workload, send

ACTS = 1_000_000
TEAMS = 50
SERVERS = 20
TOOLS_EACH = 50
# Only so many have an endpoint and a key, and so call and use tools. All send messages.
WORKERS = 500
SINCE = "2020-01-01T00:00:00Z"
POLICY = '[hard_blocks]\nactions = ["server-3.*"]\n[[acts]]\nmatch = "order.*"\nrisk = "high"\n'


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    writer = Writer(1)
    listed = [tool_server.definition(writer, f"tool_{it}") for it in range(TOOLS_EACH)]
    slugs = [f"server-{it}" for it in range(SERVERS)]
    with (
        calls.upstream(folder / "upstream") as agent,
        tool_server.start(folder / "tools", dict.fromkeys(slugs, listed)) as upstream,
    ):
        cards = [card(number, count, f"http://127.0.0.1:{agent.port}") for number in range(count)]
        settings = "".join(f'[servers.{it}]\nurl = "http://127.0.0.1:{upstream.port}/{it}"\n' for it in slugs)
        fleet = write(
            folder / "fleet", {f"{it['id']}.json": json.dumps(it) for it in cards} | {"fleetbook.toml": settings}
        )
        with servers.fleetbook(binary, folder / "fleetbook", fleet) as ours:
            act(ours, cards)
            report.heading(f"With {count:,} cards and {ACTS:,} recorded acts")
            time_plans(binary, ours, fleet, cards, rounds)
            time_questions(ours, count, rounds)


def card(number: int, count: int, url: str) -> dict[str, Any]:
    """Ten agents report to each manager, and one in a hundred may call anyone in its team."""
    team = f"team-{number % TEAMS}"
    body: dict[str, Any] = {
        "id": f"agent-{number}",
        "team": team,
        "org": {"reportsTo": f"agent-{(number - 1) // 10}" if number else None},
        "authority": {"maxAutonomousDollars": 100 + count - number, "canModify": [f"ledger-{number % 100}"]},
        "allowedTools": [f"server-{(number + it) % SERVERS}.tool_{number * it % TOOLS_EACH}" for it in range(1, 6)],
    }
    if number % 100 == 0:
        body |= {"delegates": [f"team:{team}"], "allowedTools": [*body["allowedTools"], f"server-{number % 7}.*"]}
    if number < WORKERS:
        body |= {"endpoints": {"chat": url}, "autonomous": True}
        body["delegates"] = [*body.get("delegates", []), f"agent-{(number + 1) % min(count, WORKERS)}"]
    return body


def write(folder: Path, files: Mapping[str, str]) -> Path:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def act(ours: servers.Server, cards: list[dict[str, Any]]) -> None:
    """A third each of messages, tool calls and calls, in turns."""
    workers = [(it, tools.agent_key(ours, it["id"])) for it in cards[:WORKERS]]
    letters = [
        {"from": it["id"], "to": cards[place - turn]["id"], "subtype": "order.placed", "amount_usd": turn, "payload": 1}
        for turn in range(1, 4)
        for place, it in enumerate(cards)
    ]
    uses = [
        Request("POST", "/v1/tool-calls", {"tool": tool, "arguments": tools.ARGUMENTS}, key)
        for it, key in workers
        for tool in it["allowedTools"][:3]
    ]
    asks = [Request("POST", calls.CHAT, calls.chat(it["delegates"][-1]), key) for it, key in workers]
    for load in 4 * [
        Workload("Messages", ours.port, [operator("POST", "/v1/messages", it) for it in letters], 202, "delivered"),
        Workload("Tool calls", ours.port, uses, 200, '"result"'),
        Workload("Calls", ours.port, asks, 200, calls.ANSWER),
    ]:
        load.run_for(ACTS // 12 + 1)


def time_plans(binary: Path, ours: servers.Server, fleet: Path, cards: list[dict[str, Any]], rounds: int) -> None:
    environment = {
        **os.environ,
        "FLEETBOOK_URL": f"http://127.0.0.1:{ours.port}",
        "FLEETBOOK_KEY": servers.OPERATOR_KEY,
    }

    def changed(some: list[dict[str, Any]]) -> dict[str, str]:
        return {f"{it['id']}.json": json.dumps(it | {"allowedTools": ["server-0.*"]}) for it in some}

    for place, (name, files) in enumerate(
        {
            "one card changed": changed(cards[111:112]),
            "the policy changed": {"policy.toml": POLICY},
            "every card and the policy changed": changed(cards) | {"policy.toml": POLICY},
        }.items()
    ):
        draft = write(shutil.copytree(fleet, fleet.with_name(f"draft-{place}")), files)

        def plan(draft: Path = draft) -> int:
            done = subprocess.run([binary, "plan", draft, "--json"], env=environment, capture_output=True, check=False)
            result = json.loads(done.stdout or "{}")
            if done.returncode == 1 or result["acts"] < ACTS or not result["acts_changed"]:
                raise SystemExit(f"The plan is wrong, so no result: {done.stderr!r} {done.stdout[:500]!r}")
            return int(result["acts"])

        took, acts = timed(plan, rounds)
        report.figure(f"`fleetbook plan`, {name}: {acts:,} acts judged again", took, "s", most=5)


def time_questions(ours: servers.Server, count: int, rounds: int) -> None:
    for name, path, listed, most in [
        (
            "The blast radius of an agent that only sends",
            f"/agents/agent-{count - 1}/radius?since={SINCE}",
            "effects",
            1,
        ),
        (
            "The blast radius of one that also calls and is called",
            f"/agents/agent-7/radius?since={SINCE}",
            "effects",
            1,
        ),
        ("Who can reach a tool", "/reach?name=server-1.tool_0", "items", None),
        ("Unused permissions", "/unused-permissions", "items", None),
    ]:

        def ask(path: str = path, listed: str = listed) -> int:
            return len(send(ours.port, [operator("GET", f"/v1{path}", None)])[0][listed])

        took, found = timed(ask, rounds)
        if not found:
            raise SystemExit(f"{name}: nothing was found, so no result")
        report.figure(f"{name}: {found:,} found", took, "s", most=most)


def timed(work: Callable[[], int], rounds: int) -> tuple[float, int]:
    """The median of the seconds that it takes, and what it last returned."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result
