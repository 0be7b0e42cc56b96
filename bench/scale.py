"""Each feature through each interface: with 100 agents, `--agents`, and ten times as many with a long history."""

import os
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import board
import lithos_data
import mixed
import report
import servers
from calls import operator
from files import command
from load import Request, Workload, mcp, medians, send

# For each agent of the largest fleet. An act leaves two records: its own, and an entry in the audit log.
FINDINGS, ACTS = 10, 20
LEAST_SHARE = 0.7
PAGE_MS = 20
PAGES = {
    "Agents": "/v1/agents?limit=100",
    "Agents that have lapsed": "/v1/agents?limit=100&presence=lapsed",
    "A search": "/v1/search?q=specialist+code&limit=10",
    "Keys": "/v1/keys?limit=100",
    "Tasks": "/v1/tasks?limit=100",
    "Tasks that are ready": "/v1/tasks?limit=100&readiness=ready",
    "Findings": "/v1/board/findings?limit=100",
    "An inbox": "/v1/agents/agent-1/inbox?limit=100",
    "Approvals": "/v1/approvals?limit=100",
    "The audit log": "/v1/audit?limit=100",
    "The audit log, of one agent": "/v1/audit?limit=100&agent=agent-77",
    "Executions": "/v1/executions?limit=100",
    "Executions, of one agent": "/v1/executions?limit=100&agent=agent-1",
    "Executions that failed": "/v1/executions?limit=100&state=failed",
    "Tool calls": "/v1/tool-calls?limit=100",
    "Tool calls, of one agent": "/v1/tool-calls?limit=100&agent=agent-1",
    "Who has a tool that all have": "/v1/tools/stock.count/agents?limit=100",
    "Who has a tool that none has": "/v1/tools/stock.order/agents?limit=100",
    "Budgets": "/v1/budgets?limit=100",
    "Usage": "/v1/usage?limit=100&by=agent",
    "SLAs": "/v1/sla?limit=100",
    "Agents, Chronos": "/api/v1/agents?page=1&limit=100",
    "Executions, Chronos": "/api/v1/executions?page=1&limit=100",
    "Tool calls, Chronos": "/api/v1/audit/tool-invocations?page=1&limit=100",
}
COMMANDS = {
    "agents": ["--capability", "skill-1"],
    "search": ["specialist"],
    "task create": ["Port the parser"],
    "send": ["--as", "agent-1", "--to", "agent-2", "--subtype", "order.placed"],
    "inbox": ["agent-3"],
    "call": ["agent-1", "How many crates?"],
    "executions": [],
    "tools log": [],
    "audit": [],
}


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    counts = [mixed.CALLEES, count, 10 * count]
    titles = [f"{it:,} agents" for it in counts]
    places = [folder / str(place) for place in range(len(counts))]
    with mixed.mocks(folder) as mocks:
        with ExitStack() as stack:
            fleets, loads = [], []
            for place, size in zip(places, counts, strict=True):
                place.mkdir()
                mixed.write(place / "fleet", size, mocks)
                fleet = mixed.enlist(stack.enter_context(mixed.serve(binary, place)), size)
                fleets.append(fleet)
                loads.append(list(seeded(binary, fleet, place, has_history=size > count)))
            records = (FINDINGS + 2 * ACTS) * counts[-1]
            report.columns("Each second", [*titles[:-1], f"{titles[-1]}, {records:,} records", "Target"])
            time_rates(list(zip(*loads, strict=True)), rounds, seconds)
            report.columns("A page, in ms", [*titles, "Target"])
            time_pages([it.server for it in fleets])
            report.columns("A command, in ms", titles)
            time_commands(binary, [it.server for it in fleets], rounds)
            report.columns("The server", [*titles, "Target"])
            report.row("Memory, peak in MiB", *(f"{it.server.peak_mib():,.0f}" for it in fleets), "")
        starts = []
        for place in places:
            with mixed.serve(binary, place) as again:
                starts.append(again.start_seconds)
        most = max(1, counts[-1] / 10_000)
        report.row("Start, in s", *(f"{it:.2f}" for it in starts), report.judged(f"under {most:g}", starts[-1] < most))


def seeded(binary: Path, fleet: mixed.Fleet, folder: Path, has_history: bool) -> Iterator[Workload]:
    findings = FINDINGS * fleet.count if has_history else 0
    epics = lithos_data.write(folder / "board.db", max(fleet.count, mixed.VISITORS), findings, open_share=1)
    command(binary, fleet.server.port, "import", "lithos", "--json", folder / "board.db")
    acts = [mixed.letters(fleet, fleet.visitors), mixed.agent_calls(fleet), mixed.tool_calls(fleet)]
    for first, *_ in acts if has_history else []:
        first.run_for(ACTS * fleet.count // len(acts) + 1)
    os.sync()
    yield from mixed.heartbeats(fleet) + mixed.registrations(fleet) + mixed.look_ups(fleet)
    yield from mixed.board_writes(fleet, [task for task, _ in board.in_order([""], epics)])
    yield from (load for doors in acts for load in doors)
    yield mixed.flow_run(fleet)


def time_rates(groups: Sequence[Sequence[Workload]], rounds: int, seconds: int) -> None:
    for group in groups:
        *smaller, usual, large = medians(group, rounds, seconds).values()
        share = large.per_second / usual.per_second
        rates = [report.rounded(it) for it in (*smaller, usual)]
        target = report.judged(f"{LEAST_SHARE}×", share >= LEAST_SHARE)
        report.row(group[0].name, *rates, f"{report.rounded(large)}; **{share:.2f}×**", target)


def time_pages(sizes: Sequence[servers.Server]) -> None:
    requests = {name: operator("GET", path, None) for name, path in PAGES.items()}
    for name, tool in [("Agents", "agent_list"), ("Tasks", "task_list")]:
        requests[f"{name}, Lithos"] = mcp(f"lithos_{tool}", servers.OPERATOR_KEY, limit=100)
    for name, request in requests.items():
        times = [statistics.median(page_ms(server, request) for _ in range(9)) for server in sizes]
        report.row(name, *(f"{it:.1f}" for it in times), report.judged(f"under {PAGE_MS}", max(times) < PAGE_MS))


def page_ms(server: servers.Server, request: Request) -> float:
    """It includes connecting, and parsing the reply."""
    started = time.perf_counter()
    (reply,) = send(server.port, [request])
    took = time.perf_counter() - started
    if "jsonrpc" in reply and reply.get("result", {"isError": True}).get("isError"):
        raise SystemExit(f"A tool failed, so no result: {reply}")
    return took * 1000


def time_commands(binary: Path, sizes: Sequence[servers.Server], rounds: int) -> None:
    for name, rest in COMMANDS.items():
        words = [*name.split(), *rest, "--json"]
        runs = [[command(binary, it.port, *words).seconds for _ in range(rounds)] for it in sizes]
        report.row(f"`fleetbook {name}`", *(f"{1000 * statistics.median(it):.0f}" for it in runs))
