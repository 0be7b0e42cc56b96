"""The other suites' main rates on PostgreSQL, with one replica and with three, beside one server on SQLite."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import cast

import board
import calls
import cluster
import lithos_data
import messages
import postgres
import registry
import report
import servers
import tool_server
import tools
from files import command
from load import SERIAL, Workload, medians

# Fills a new fleet through one of its servers, and returns what to time on it.
Seed = Callable[[servers.Server], Sequence[Workload]]


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with (
        postgres.start(folder) as database,
        calls.upstream(folder / "agent") as agent,
        tool_server.start(folder / "tool-server", {}) as tool,
    ):

        def compare(name: str, seed: Seed, *flags: str | Path) -> None:
            with ExitStack() as stack:
                alone = stack.enter_context(servers.fleetbook(binary, folder / name, *flags))
                setups = {"SQLite": cluster.Cluster([alone])}
                for label, size in cluster.SIZES.items():
                    grow_to = stack.enter_context(cluster.growing(binary, folder / name / label, database, *flags))
                    setups[label] = grow_to(size)
                time_each(setups, seed, rounds, seconds)

        ids = messages.write_chart(folder / "chart", count)
        tools.write_fleet(folder / "cards", tools.CARDS)
        epics = lithos_data.write(folder / "board.db", 10 * count, findings=0, open_share=1)

        report.heading(f"Replicas on PostgreSQL {database.version()}, loaded directly, as a share of SQLite's rate")
        # Nobody may lapse while another set-up has its turn.
        compare("registry", lambda ours: registry_loads(ours, count), "--heartbeat-timeout-ms", "3600000")
        compare("board", lambda ours: board_loads(binary, ours, folder / "board.db", epics, count))
        compare("messages", lambda ours: messages.sends(messages.shuffled_keys(ours, ids), ids)[:1], folder / "chart")
        compare("gateway", lambda ours: gateway_loads(ours, agent, tool), folder / "cards")


def time_each(setups: dict[str, cluster.Cluster], seed: Seed, rounds: int, seconds: int) -> None:
    """The first set-up is the reference."""
    loads = [
        [replace(setup.spread(it), name=f"{it.name}: {label}") for it in seed(setup.first)]
        for label, setup in setups.items()
    ]
    for setup in setups.values():
        setup.catch_up()
    os.sync()
    groups = list(zip(*loads, strict=True))
    speeds = medians([workload for group in groups for workload in group], rounds, seconds)
    for reference, *others in groups:
        report.rate(reference.name, speeds[reference])
        for workload in others:
            report.ratio(workload.name, speeds[workload], speeds[reference])


def registry_loads(ours: servers.Server, count: int) -> list[Workload]:
    agents = [registry.agent(number, count) for number in range(count)]
    beat, write, find = (doors[0] for doors in registry.our_workloads(ours.port, agents))
    # A short round may end before it has visited every agent, and the next must still have something to store.
    fresh = [replace(it, body=cast(dict[str, object], it.body) | {"version": SERIAL}) for it in write.requests[:count]]
    return [beat, replace(write, requests=fresh), find]


def board_loads(
    binary: Path, ours: servers.Server, file: Path, epics: Sequence[lithos_data.Epic], count: int
) -> list[Workload]:
    command(binary, ours.port, "import", "lithos", "--json", file)
    keys = board.agent_keys(ours)
    return [board.posts(ours, keys, epics, count)[0], board.claims(ours, keys, epics)[0]]


def gateway_loads(ours: servers.Server, agent: servers.Server, tool: servers.Server) -> list[Workload]:
    calls.add_agents(ours, f"http://127.0.0.1:{agent.port}")
    tools.register(ours, "stock", tool, tool_server.PATH)
    chat = calls.doors(calls.caller_key(ours), "small")["Chat completions"]
    use = tools.call(tool_server.MODERN, "stock__count", tools.agent_key(ours, "clerk"))
    return [calls.checked("Call an agent, chat completions", ours, chat), calls.checked("Call a tool, MCP", ours, use)]
