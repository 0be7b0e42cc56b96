"""Requests of 1 MB through each interface, beside etcd's puts and a bare proxy. `--agents` has no effect."""

import base64
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import calls
import messages
import mixed
import registry
import report
import servers
import tool_server
import tools
from board import compare
from calls import ANSWER, operator
from load import SERIAL, Request, Workload, mcp, send

# With its envelope, it stays under the limit of 1 MiB on most requests.
TEXT = "lorem ipsum " * 83_000
CONNECTIONS = 8


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with (
        mixed.mocks(folder) as mocks,
        servers.etcd(folder / "etcd") as etcd,
        calls.proxy(folder / "proxy", mocks.agent.port) as to_agent,
        calls.proxy(folder / "tool-proxy", mocks.tool.port) as to_tool,
    ):
        mixed.write(folder / "fleet", mixed.CALLEES, mocks)
        with mixed.serve(binary, folder) as ours:
            fleet = mixed.enlist(ours, mixed.CALLEES)
            put = Request("POST", "/v3/kv/put", {"key": "a2V5", "value": base64.b64encode(TEXT.encode()).decode()})
            asks, uses = call_requests(fleet), tool_requests(fleet)
            groups = [
                (Workload("etcd, durable put", etcd.port, [put], 200, '"revision"'), writes(fleet)),
                (
                    calls.checked("nginx, to the agent", to_agent, asks["Chat completions"]),
                    answered(fleet, "an agent", asks),
                ),
                (calls.checked("nginx, to the server", to_tool, uses["MCP"]), answered(fleet, "a tool", uses)),
            ]
            report.heading(f"Requests of 1 MB, {CONNECTIONS} connections")
            for peer, cases in groups:
                floor, *own = (replace(it, connections=CONNECTIONS) for it in (peer, *cases))
                compare(floor, own, rounds, seconds, least=None)
            report.figure("Memory, peak", ours.peak_mib(), "MiB")


def writes(fleet: mixed.Fleet) -> list[Workload]:
    own = fleet.callees[0]
    (task,) = send(fleet.server.port, [operator("POST", "/v1/tasks", {"title": "Read it all"})])
    profile = {"id": own.id, "name": own.id, "version": SERIAL, "metadata": {"notes": TEXT}}
    letter = {"to": fleet.callees[1].id, "subtype": "order.placed", "payload": {"notes": TEXT}}
    finding = mcp("lithos_finding_post", own.key, task_id=task["id"], summary=TEXT)
    cases = [
        ("Register, native API", Request("POST", registry.NATIVE, profile, own.key), 201, mixed.ALIVE),
        ("Register, Veritas", Request("POST", registry.VERITAS, profile, own.key), 201, '"status":"online"'),
        ("Send a message, native API", Request("POST", "/v1/messages", letter, own.key), 202, messages.DELIVERED),
        ("Send a message, MCP", mcp("fleet_send", own.key, **letter), 200, messages.DELIVERED),
        ("Post a finding, Lithos", finding, 200, '"finding_id":'),
    ]
    return [fleet.load(name, [request], status, text) for name, request, status, text in cases]


def call_requests(fleet: mixed.Fleet) -> dict[str, Request]:
    key, callee = fleet.caller_key, fleet.callees[2].id
    return calls.doors(key, callee, TEXT) | {"MCP": mcp("fleet_call", key, to=callee, text=TEXT)}


def tool_requests(fleet: mixed.Fleet) -> dict[str, Request]:
    key, arguments = fleet.callees[3].key, {"item": TEXT}
    return {
        "MCP": tools.rpc(tool_server.MODERN, "tools/call", {"name": "stock__count", "arguments": arguments}, key),
        "native API": Request("POST", "/v1/tool-calls", {"tool": "stock.count", "arguments": arguments}, key),
    }


def answered(fleet: mixed.Fleet, whom: str, doors: Mapping[str, Request]) -> list[Workload]:
    return [fleet.load(f"Call {whom}, {door}", [request], 200, ANSWER) for door, request in doors.items()]
