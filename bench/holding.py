"""What it costs to hold ten times `--agents` alive on PostgreSQL. `--rounds` and `--seconds` have no effect."""

import http.client
import random
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import cluster
import postgres
import registry
import report
import servers
from calls import operator
from files import expect
from load import SERIAL, Request, Workload, send, send_together

BEAT_SECONDS, TIMEOUT_SECONDS, HOLD_SECONDS = 10, 30, 90
WRITES_PER_SECOND = 30
# Enough to keep the pace of 100,000 agents while a reply takes 30 ms.
CONNECTIONS = 300


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    agents = [registry.agent(number, 10 * count) for number in range(10 * count)]
    flags, lapses = ("--heartbeat-timeout-ms", str(TIMEOUT_SECONDS * 1000)), 0
    with postgres.start(folder) as database, cluster.growing(binary, folder, database, *flags) as grow_to:
        beats = register(grow_to(1).first, agents)
        for label, size in cluster.SIZES.items():
            ours = grow_to(size)
            refresh(ours, beats)
            report.heading(f"{len(agents):,} agents that beat every {BEAT_SECONDS} s for {HOLD_SECONDS} s, {label}")
            lapses += hold(ours, database, beats)
    if lapses:
        raise SystemExit("Agents lapsed, so the fleet was not held.")


def register(server: servers.Server, agents: list[dict[str, object]]) -> list[Request]:
    """Gives each agent a key of its own and registers it. Returns their heartbeats, in a random order."""
    keyed = registry.with_keys(server.port, agents)
    random.Random(1).shuffle(keyed)
    send_together(server.port, [Request("POST", registry.NATIVE, it, key) for it, key in keyed])
    return [Request("POST", f"{registry.NATIVE}/{it['id']}/heartbeat", {}, key) for it, key in keyed]


def refresh(ours: cluster.Cluster, beats: list[Request]) -> None:
    """Agents are silent while a run is set up. This leaves each alive, with time to spare before its first beat."""
    for _ in range(3):
        started = time.monotonic()
        send_together(ours.first.port, beats)
        ours.catch_up()
        if time.monotonic() - started < TIMEOUT_SECONDS - BEAT_SECONDS:
            return
    raise SystemExit("The agents could not all be heard from within their timeout, so no result.")


def hold(ours: cluster.Cluster, database: postgres.Postgres, requests: list[Request]) -> int:
    """Reports on one run, and returns how many lapses it had."""
    port, pace = ours.first.port, len(requests) / BEAT_SECONDS
    beats = Workload("Heartbeats", port, requests, 200, '"state":"alive"', connections=CONNECTIONS, pace=pace)
    task = operator("POST", "/v1/tasks", {"title": SERIAL})
    writes = Workload("New tasks meanwhile", port, [task], 201, '"title":', connections=6, pace=WRITES_PER_SECOND)
    (roster,) = send(port, [operator("GET", "/v1/agents?limit=1", None)])

    def spent() -> tuple[float, float, float]:
        return sum(it.cpu_seconds() for it in ours.replicas), database.cpu_seconds(), database.wal_bytes()

    before = spent()
    with ThreadPoolExecutor() as pool:
        beaten, written = pool.map(lambda it: ours.spread(it).run(HOLD_SECONDS), [beats, writes])
    replica_cpu, database_cpu, wal = (after - first for after, first in zip(spent(), before, strict=True))
    lapses = lapses_since(ours.first, roster["events_cursor"])
    for replica in ours.replicas:
        (silent,) = send(replica.port, [operator("GET", "/v1/agents?presence=lapsed&limit=1", None)])
        expect("A lapsed agent that no event told of", bool(silent["items"]) and not lapses, False)

    for workload, speed in [(beats, beaten), (writes, written)]:
        target = report.judged(f"{workload.pace:,.0f}/s", speed.per_second >= 0.99 * workload.pace)
        report.row(workload.name, f"{speed.per_second:,.0f}/s, p99 {speed.p99_ms:.1f} ms", target)
    report.row("Lapses", f"{lapses:,}", report.judged("0", lapses == 0))
    for name, cpu in [("all replicas", replica_cpu), ("PostgreSQL", database_cpu)]:
        report.row(f"Processor time, {name}", f"{cpu:.1f} s, or {cpu / HOLD_SECONDS:.2f} cores", "")
    report.figure("Memory, peak of the largest replica", max(it.peak_mib() for it in ours.replicas), "MiB")
    report.figure("Memory, peaks of all replicas", sum(it.peak_mib() for it in ours.replicas), "MiB")
    report.figure("Memory, PostgreSQL at the end", database.resident_mib(), "MiB")
    report.figure("Write-ahead log", wal / HOLD_SECONDS / 1000, "kB/s")
    return lapses


def lapses_since(server: servers.Server, cursor: str) -> int:
    """Reads the events up to that of a task which is made to mark their end."""
    mark, lapses = secrets.token_hex(16), 0
    send(server.port, [operator("POST", "/v1/tasks", {"title": mark})])
    watch = operator("GET", f"/v1/events?after={cursor}", None)
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(watch.method, watch.path, headers=watch.headers(server.port))
        for line in connection.getresponse():
            if mark.encode() in line:
                return lapses
            lapses += line.startswith(b"data:") and b'"agent.lapsed"' in line
    raise SystemExit("The events ended early, so lapses cannot be counted.")
