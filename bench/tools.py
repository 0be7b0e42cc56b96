"""Judged and recorded tool calls, beside a bare proxy to the same MCP server, and lists. `--agents` has no effect."""

import json
import os
import statistics
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import report
import servers
import tool_server
from calls import checked, operator, proxy
from corpus import Writer
from load import SERIAL, Request, Workload, median, medians, send
from tool_server import LEGACY, MODERN, PATH

SERVERS, TOOLS_EACH, FEW = 100, 50, 20
ARGUMENTS = {"item": "wheat-march", "total": 12.5}
POLICY = """
[[acts]]
match = "stock.order"
risk = "medium"
amount = "/total"

[[arguments]]
match = "stock.order"
at = "/item"
matches = "[a-z]+-[a-z]+"
"""
CARDS: Mapping[str, Mapping[str, object]] = {
    "clerk": {"allowedTools": ["stock.count", "stock.export"]},
    # Chronos's callback is for agents with an endpoint. This address is never dialled.
    "service": {"allowedTools": ["stock.count"], "endpoints": {"chat": "http://0.0.0.0/"}, "autonomous": True},
    "buyer": {
        "allowedTools": ["stock.order"],
        "authority": {"maxAutonomousDollars": 500, "maxRiskTier": "medium"},
        "budget": {"usdPerDay": 1_000_000_000},
    },
}


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    time_calls(binary, folder / "calls", rounds, seconds)
    time_lists(binary, folder / "lists", rounds, seconds)


def time_calls(binary: Path, folder: Path, rounds: int, seconds: int) -> None:
    with (
        tool_server.start(folder / "upstream", {}) as upstream,
        proxy(folder / "proxy", upstream.port) as nginx,
        gateway(binary, folder / "fleetbook", CARDS) as ours,
    ):
        register(ours, "stock", upstream, PATH)
        key = agent_key(ours, "clerk")
        modern, legacy = call(MODERN, "stock__count", key), call(LEGACY, "stock__count", key)
        large = call(MODERN, "stock__export", key)
        direct = checked("The server, called directly", upstream, modern)
        groups = [
            ("modern era", modern, {"`/mcp`, modern era": modern, **modern_cases(ours, key)}, 0.5),
            ("legacy era", legacy, {"`/mcp`, legacy era": legacy, **plain_cases(ours, key)}, 0.5),
            ("a result of 64 kB", large, {"`/mcp`, a result of 64 kB": large}, None),
        ]
        compared = [
            (checked(f"nginx, bare proxy, {kind}", nginx, bare), [checked(it, ours, cases[it]) for it in cases], least)
            for kind, bare, cases, least in groups
        ]
        speeds = medians([direct, *(it for bare, cases, _ in compared for it in (bare, *cases))], rounds, seconds)

        report.heading("Tool calls")
        report.rate(direct.name, speeds[direct])
        for bare, cases, least in compared:
            report.rate(bare.name, speeds[bare])
            for case in cases:
                report.ratio(case.name, speeds[case], speeds[bare], least)
        time_one_connection(checked("nginx", nginx, modern), checked("`/mcp`", ours, modern), folder, rounds, seconds)
        report.figure("Memory, peak under load", ours.peak_mib(), "MiB")


def modern_cases(ours: servers.Server, key: str) -> dict[str, Request]:
    return {
        "`/mcp/servers/{slug}`, modern era": replace(call(MODERN, "count", key), path="/mcp/servers/stock"),
        "`/mcp`, with an argument rule, an amount and a budget": call(MODERN, "stock__order", agent_key(ours, "buyer")),
    }


def plain_cases(ours: servers.Server, key: str) -> dict[str, Request]:
    """These doors do not speak MCP. The legacy request is the nearer to theirs in size."""
    (service,) = send(ours.port, [operator("GET", "/v1/agents/service", None)])
    callback = f"/api/v1/agent-callbacks/{service['uuid']}/tools/invoke"
    invocation = {"tool": "stock.count", "params": ARGUMENTS}
    return {
        "Chronos's callback": Request("POST", callback, invocation, agent_key(ours, "service")),
        "Native API": Request("POST", "/v1/tool-calls", {"tool": "stock.count", "arguments": ARGUMENTS}, key),
    }


def time_one_connection(bare: Workload, ours: Workload, folder: Path, rounds: int, seconds: int) -> None:
    bare, ours = replace(bare, connections=1), replace(ours, connections=1)
    runs = [(bare.run(seconds), ours.run(seconds), sync_ms(folder / "synced")) for _ in range(rounds)]
    theirs, own, syncs = zip(*runs, strict=True)
    floor, speed, sync = median(theirs), median(own), statistics.median(syncs)
    report.latency(f"{bare.name}, one connection", floor)
    report.latency(f"{ours.name}, one connection", speed)
    report.figure("One disk sync, mean", sync, "ms")
    added = 1000 / speed.per_second - 1000 / floor.per_second
    report.figure("Added to nginx's mean", added, "ms", most=round(sync + 0.15, 3))


def sync_ms(path: Path) -> float:
    """Overwrites, as SQLite does in a log that has grown. To lengthen a file would cost more."""
    page, pages = os.urandom(4096), 1000
    with path.open("wb", buffering=0) as file:
        file.write(bytes(len(page) * pages))
        os.fsync(file.fileno())
        started = time.perf_counter()
        for number in range(pages):
            os.pwrite(file.fileno(), page, number * len(page))
            os.fsync(file.fileno())
        return (time.perf_counter() - started) * 1000 / pages


def time_lists(binary: Path, folder: Path, rounds: int, seconds: int) -> None:
    writer, slugs = Writer(1), [f"server-{number}" for number in range(SERVERS)]
    lists = {slug: [tool_server.definition(writer, f"tool_{it}") for it in range(TOOLS_EACH)] for slug in slugs}
    cards = {
        "all": {"allowedTools": [f"{slug}.*" for slug in slugs]},
        "few": {"allowedTools": [f"{slug}.tool_0" for slug in slugs[:: SERVERS // FEW]]},
    }
    with (
        tool_server.start(folder / "upstream", lists) as upstream,
        gateway(binary, folder / "fleetbook", cards) as ours,
    ):
        for slug in slugs:
            register(ours, slug, upstream, f"/{slug}")
        workloads: dict[Workload, float | None] = {}
        for agent, tools in [("few", FEW), ("all", SERVERS * TOOLS_EACH)]:
            request = rpc(MODERN, "tools/list", {}, agent_key(ours, agent))
            reply = json.dumps(send(ours.port, [request])[0], separators=(",", ":"))
            (folder / "upstream/results" / agent).write_text(reply)
            name = f"`tools/list`, an agent with {tools:,}, {len(reply) / 1000:,.0f} kB"
            listing = Workload(name, ours.port, [request], 200, '"name":"server-', tools, connections=1)
            copy = [Request("GET", f"/results/{agent}")]
            floor = replace(listing, name="nginx, the same bytes from a file", port=upstream.port, requests=copy)
            workloads |= {listing: 5, floor: None}
        speeds = medians(list(workloads), rounds, seconds)

        report.heading(f"Lists, {SERVERS} servers and {SERVERS * TOOLS_EACH:,} tools")
        for workload, most in workloads.items():
            report.latency(workload.name, speeds[workload], most)
        report.figure("Memory, peak", ours.peak_mib(), "MiB")


def gateway(
    binary: Path, folder: Path, cards: Mapping[str, Mapping[str, object]]
) -> AbstractContextManager[servers.Server]:
    write_fleet(folder / "fleet", cards)
    return servers.fleetbook(binary, folder, folder / "fleet")


def write_fleet(fleet: Path, cards: Mapping[str, Mapping[str, object]]) -> None:
    fleet.mkdir(parents=True)
    (fleet / "policy.toml").write_text(POLICY)
    for agent, card in cards.items():
        (fleet / f"{agent}.json").write_text(json.dumps({"id": agent, **card}))


def register(ours: servers.Server, slug: str, upstream: servers.Server, path: str) -> None:
    send(ours.port, [operator("PUT", f"/v1/servers/{slug}", {"url": f"http://127.0.0.1:{upstream.port}{path}"})])


def agent_key(ours: servers.Server, agent: str) -> str:
    (issued,) = send(ours.port, [operator("POST", f"/v1/agents/{agent}/key", {})])
    return str(issued["secret"])


def call(version: str, tool: str, key: str) -> Request:
    return rpc(version, "tools/call", {"name": tool, "arguments": ARGUMENTS}, key)


def rpc(version: str, method: str, params: Mapping[str, object], key: str) -> Request:
    headers = [("Accept", "application/json, text/event-stream"), ("MCP-Protocol-Version", version)]
    if version == MODERN:
        meta = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        params = {**params, "_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}}
        headers += [("Mcp-Method", method), *([("Mcp-Name", str(params["name"]))] if "name" in params else [])]
    return Request("POST", PATH, {"jsonrpc": "2.0", "id": SERIAL, "method": method, "params": params}, key, headers)
