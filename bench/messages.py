"""The broker: judged and stored messages beside etcd's durable puts, in a large org chart."""

import json
import os
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import registry
import report
import servers
from board import compare
from files import command, expect
from load import SERIAL, Request, Speed, Workload, mcp, median, medians, send_together

# How many agents report to each manager.
SPAN = 10
# How many messages pile up in each inbox.
BACKLOG = 50
PAYLOAD = {"market": "wheat-march", "side": "buy", "quantity": 40, "note": "The price has fallen below our limit."}
# Nobody reads an inbox here, so it lets them grow.
POLICY = "[limits]\ninbox_size = 10_000_000\n"
DELIVERED = '"outcome":"delivered"'

Letter = Callable[[], Mapping[str, object]]


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    fleet, seed = folder / "fleet", folder / "seed"
    ids = write_chart(fleet, count)
    with servers.fleetbook(binary, seed, fleet) as first:
        keys = shuffled_keys(first, ids)

    @contextmanager
    def fresh() -> Iterator[servers.Server]:
        with tempfile.TemporaryDirectory(dir=folder) as copy:
            shutil.copytree(seed / "data", Path(copy, "data"))
            with servers.fleetbook(binary, Path(copy), fleet) as server:
                os.sync()
                yield server

    with servers.etcd(folder / "etcd") as etcd:
        puts = registry.etcd_puts(etcd.port, [registry.agent(number, count) for number in range(count)])
        puts, cases = replace(puts, cpu_seconds=etcd.cpu_seconds), sends(keys, ids)

        report.heading(f"Messages among {count:,} agents")
        cold = replace(cases[0], name="Send to one agent, on a server that has just started")
        runs: dict[Workload, list[Speed]] = defaultdict(list)
        for _ in range(rounds):
            runs[puts].append(puts.run(seconds))
            for case in cases:
                with fresh() as ours:
                    # An agent's first message also stores that it is alive.
                    runs[cold].append(at(ours, cold).run(seconds))
                    runs[case].append(at(ours, case).run(seconds))
        report.rate(puts.name, median(runs[puts]))
        for case in [*cases, cold]:
            report.ratio(case.name, median(runs[case]), median(runs[puts]), least=2)

        report.heading(f"Messages among {count:,} agents, with {BACKLOG * count:,} or more unacknowledged")
        with fresh() as ours:
            at(ours, cases[0]).run_for(BACKLOG * count)
            compare(puts, [at(ours, cases[0])], rounds, seconds)
            for workload, speed in medians(reads(ours, keys), rounds, seconds).items():
                report.latency(workload.name, speed, most=20)
            verified = command(binary, ours.port, "audit", "verify", "--json")
            expect("Faults in the audit log", verified.output["fault"], None)
            per_million = verified.seconds * 1e6 / verified.output["entries"]
            report.figure("`fleetbook audit verify`, for each million entries", per_million, "s")
            report.figure("Memory, peak", ours.peak_mib(), "MiB", most=max(100, count / 100))


def at(server: servers.Server, workload: Workload) -> Workload:
    return replace(workload, port=server.port, cpu_seconds=server.cpu_seconds)


def write_chart(folder: Path, count: int) -> list[str]:
    folder.mkdir()
    (folder / "policy.toml").write_text(POLICY)
    for number in range(count):
        (folder / f"agent-{number}.json").write_text(json.dumps(card(number)))
    return [f"agent-{number}" for number in range(count)]


def card(number: int) -> dict[str, object]:
    return {
        "id": f"agent-{number}",
        "type": "revenue-product",
        "capabilities": ["trading"],
        "org": {"reportsTo": f"agent-{(number - 1) // SPAN}" if number else None},
        "authority": {
            "maxAutonomousDollars": 500,
            "maxRiskTier": "high",
            "canModify": ["own-book", "own-config"],
            "cannotModify": ["signing-keys", "ledger"],
            "requiresApprovalFor": ["new-market"],
        },
    }


def shuffled_keys(ours: servers.Server, ids: list[str]) -> list[str]:
    asks = [Request("POST", f"/v1/agents/{it}/key", {}, servers.OPERATOR_KEY) for it in ids]
    keys = [issued["secret"] for issued in send_together(ours.port, asks)]
    random.Random(1).shuffle(keys)
    return keys


def sends(keys: list[str], ids: list[str]) -> list[Workload]:
    """Every agent sends with its own key, to an agent drawn at random."""
    draw = random.Random(2)

    def order() -> Mapping[str, object]:
        act = {"subtype": "order.placed", "amount_usd": 120.5, "modifies": ["own-book"]}
        return {"to": draw.choice(ids), **act, "payload": PAYLOAD}

    def native(letter: Letter) -> list[Request]:
        return [Request("POST", "/v1/messages", letter(), key) for key in keys]

    cases = [
        ("to one agent, native API", native(order), 202),
        ("to one agent, MCP", [mcp("fleet_send", key, **order()) for key in keys], 200),
        ("with an id of its own, native API", native(lambda: {**order(), "id": SERIAL}), 202),
        ("to an agent and a manager, native API", native(lambda: {**order(), "subtype": "trade.executed"}), 202),
    ]
    return [Workload(f"Send {name}", 0, requests, status, DELIVERED) for name, requests, status in cases]


def reads(ours: servers.Server, keys: list[str]) -> list[Workload]:
    inboxes = [Request("GET", "/v1/inbox?limit=50", key=key) for key in keys]
    audit = [Request("GET", "/v1/audit?limit=100", key=servers.OPERATOR_KEY)]
    return [
        Workload("A page of an inbox", ours.port, inboxes, 200, '"items":', connections=1),
        Workload("A page of the audit log", ours.port, audit, 200, '"previous":', 100, connections=1),
    ]
