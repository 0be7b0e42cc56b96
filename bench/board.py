"""The board: findings and claims beside etcd's durable puts, and reading a large board."""

import itertools
import os
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import lithos_data
import registry
import report
import servers
from files import command, expect
from lithos_data import AGENTS, CHILDREN, PROJECTS, SUMMARY, Epic
from load import SERIAL, Request, Workload, mcp, medians, send

# A task, and the key to visit it under.
Visit = tuple[str, str]

PAGE = 50
# A reply holds this once for each task. MCP's second copy, as text, has its quotes escaped.
TASK = '"task_type":'


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    tasks, findings = 10 * count, 100 * count
    with servers.etcd(folder / "etcd") as etcd:
        puts = registry.etcd_puts(etcd.port, [registry.agent(number, count) for number in range(count)])
        puts = replace(puts, cpu_seconds=etcd.cpu_seconds)

        report.heading(f"Board, {tasks:,} open tasks")
        with servers.fleetbook(binary, folder / "open") as ours:
            epics = seed(binary, ours, folder / "open.db", tasks, findings=0, open_share=1)
            keys = agent_keys(ours)
            compare(puts, [*posts(ours, keys, epics, count), *claims(ours, keys, epics)], rounds, seconds)

        report.heading(f"Board, {tasks:,} tasks and {findings:,} findings")
        with servers.fleetbook(binary, folder / "large") as first:
            epics = seed(binary, first, folder / "large.db", tasks, findings, open_share=0.5)
            report.figure("Memory, peak of the import", first.peak_mib(), "MiB")
        with servers.fleetbook(binary, folder / "large") as ours:
            report.figure("Start", ours.start_seconds, "s")
            keys = agent_keys(ours)
            for workload, speed in medians(reads(ours, keys[0], epics), rounds, seconds).items():
                report.latency(workload.name, speed, most=5)
            report.figure("Memory, peak of a start and these reads", ours.peak_mib(), "MiB")
            compare(puts, posts(ours, keys, epics, count), rounds, seconds)


def seed(binary: Path, ours: servers.Server, file: Path, tasks: int, findings: int, open_share: float) -> list[Epic]:
    """Imports a board, and returns its open epics."""
    epics = lithos_data.write(file, tasks, findings, open_share)
    imported = command(binary, ours.port, "import", "lithos", "--json", file)
    expect("Imported", (imported.output["tasks"], imported.output["findings"]), (tasks, findings))
    report.figure("`fleetbook import lithos`", imported.seconds, "s")
    file.unlink()
    # Otherwise the first commits would wait for all this to reach the disk.
    os.sync()
    return [epic for epic in epics if epic.is_open]


def agent_keys(ours: servers.Server) -> list[str]:
    asks = (Request("POST", "/v1/keys", {"name": name, "role": "agent"}, servers.OPERATOR_KEY) for name in AGENTS)
    return [issued["secret"] for issued in send(ours.port, asks)]


def compare(peer: Workload, workloads: Sequence[Workload], rounds: int, seconds: int, least: float | None = 2) -> None:
    speeds = medians([peer, *workloads], rounds, seconds)
    report.rate(peer.name, speeds[peer])
    for workload in workloads:
        report.ratio(workload.name, speeds[workload], speeds[peer], least)


def posts(ours: servers.Server, keys: Sequence[str], epics: Sequence[Epic], count: int) -> list[Workload]:
    """They fall on as many tasks as etcd has keys."""
    visits, body = shuffled(keys, epics)[:count], {"summary": SUMMARY}
    mcp = [tool("finding_post", key, {"task_id": task, **body}) for task, key in visits]
    native = [Request("POST", f"/v1/tasks/{task}/findings", body, key) for task, key in visits]
    return [
        Workload("Post a finding, MCP", ours.port, mcp, 200, '"finding_id":', cpu_seconds=ours.cpu_seconds),
        Workload("Post a finding, native API", ours.port, native, 201, '"summary":', cpu_seconds=ours.cpu_seconds),
    ]


def claims(ours: servers.Server, keys: Sequence[str], epics: Sequence[Epic]) -> list[Workload]:
    """Each is on a new aspect, so that none is only a renewal. A task gathers a few of them in a long run.

    A fleet works through its tasks roughly in order. At random, each claim writes a page of its own.
    """
    ordered, scattered, body = in_order(keys, epics), shuffled(keys, epics), {"aspect": SERIAL}
    native = [Request("POST", f"/v1/tasks/{task}/claim", body, key) for task, key in reversed(ordered)]

    def mcp(visits: Sequence[Visit]) -> list[Request]:
        return [tool("task_claim", key, {"task_id": task, **body}) for task, key in visits]

    cases = [
        ("oldest first, MCP", mcp(ordered)),
        ("newest first, native API", native),
        ("at random, MCP", mcp(scattered)),
    ]
    return [
        Workload(f"Claim tasks {name}", ours.port, requests, 200, '"fence":', cpu_seconds=ours.cpu_seconds)
        for name, requests in cases
    ]


def reads(ours: servers.Server, key: str, epics: Sequence[Epic]) -> list[Workload]:
    scopes = [{"project": project} for project in PROJECTS]
    filters = [{"status": "open", "tags": ["area-3"], "metadata_match": scope, "limit": PAGE} for scope in scopes]
    cases: list[tuple[str, str, Sequence[Mapping[str, object]], int]] = [
        ("task_get", "", [{"task_id": task} for task, _ in shuffled([key], epics)], 1),
        ("task_children", f", {CHILDREN} of them", [{"task_id": epic.id} for epic in epics], CHILDREN),
        ("task_ready", f", {PAGE} in a project", scopes, PAGE),
        ("task_list", f", the first {PAGE}", [{"limit": PAGE}], PAGE),
        ("task_list", f", {PAGE} by status, tag and project", filters, PAGE),
    ]
    return [
        Workload(f"`{name}`{what}", ours.port, [tool(name, key, it) for it in asks], 200, TASK, times, connections=1)
        for name, what, asks, times in cases
    ]


def in_order(keys: Sequence[str], epics: Sequence[Epic]) -> list[Visit]:
    return list(zip((child for epic in epics for child in epic.children), itertools.cycle(keys)))


def shuffled(keys: Sequence[str], epics: Sequence[Epic]) -> list[Visit]:
    visits = in_order(keys, epics)
    random.Random(1).shuffle(visits)
    return visits


def tool(name: str, key: str, arguments: Mapping[str, object]) -> Request:
    return mcp(f"lithos_{name}", key, **arguments)
