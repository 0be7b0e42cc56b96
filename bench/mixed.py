"""One fleet that can do everything, and a load for each of its features through each interface."""

import itertools
import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import calls
import flows
import messages
import registry
import servers
import tool_server
import tools
from calls import ANSWER, operator
from load import SERIAL, Request, Workload, mcp, send, send_together

# Only so many have an endpoint, and so are probed and can be called.
CALLEES = 100
# The most agents that one load visits. They are drawn from the whole fleet.
VISITORS = 20_000
ALIVE = '"state":"alive"'


@dataclass(frozen=True)
class Member:
    id: str
    key: str
    profile: Mapping[str, object]


@dataclass(frozen=True)
class Mocks:
    agent: servers.Server
    tool: servers.Server


@dataclass(frozen=True)
class Fleet:
    server: servers.Server
    count: int
    visitors: Sequence[Member]
    callees: Sequence[Member]
    caller_key: str

    def load(self, name: str, requests: Iterable[Request], status: int, text: str) -> Workload:
        """Every reply must hold `text` as often as the first does."""
        listed = list(requests)
        (first,) = send(self.server.port, listed[:1])
        times = json.dumps(first, separators=(",", ":")).count(text)
        if not times:
            raise SystemExit(f"{name}: the reply lacks {text}, so no result: {str(first)[:500]}")
        return Workload(name, self.server.port, listed, status, text, times, cpu_seconds=self.server.cpu_seconds)


@contextmanager
def mocks(folder: Path) -> Iterator[Mocks]:
    with calls.upstream(folder / "agent") as agent, tool_server.start(folder / "tool-server", {}) as tool:
        yield Mocks(agent, tool)


def write(folder: Path, count: int, others: Mocks, limits: str = "", settings: str = "") -> None:
    """The org chart of the suite `messages`, in which every agent may also use a tool."""
    folder.mkdir()
    url = f"http://127.0.0.1:{others.agent.port}"
    for number in range(count):
        card = messages.card(number) | {"allowedTools": ["stock.count", "stock.export"]}
        if number < CALLEES:
            card |= {"endpoints": {"chat": url}, "autonomous": True}
        (folder / f"{card['id']}.json").write_text(json.dumps(card))
    server = f'[servers.stock]\nurl = "http://127.0.0.1:{others.tool.port}{tool_server.PATH}"\n'
    (folder / "fleetbook.toml").write_text(server + settings)
    (folder / "policy.toml").write_text(messages.POLICY + limits)


def serve(binary: Path, folder: Path) -> AbstractContextManager[servers.Server]:
    """Serves `folder/fleet`. Nobody may lapse while another load has its turn."""
    return servers.fleetbook(binary, folder, folder / "fleet", "--heartbeat-timeout-ms", "3600000")


def enlist(server: servers.Server, count: int) -> Fleet:
    """Gives each agent a key of its own, and registers it."""
    profiles = [registry.agent(number, count) for number in range(count)]
    issued = send_together(server.port, [operator("POST", f"/v1/agents/{it['id']}/key", {}) for it in profiles])
    members = [Member(str(it["id"]), key["secret"], it) for it, key in zip(profiles, issued, strict=True)]
    send_together(server.port, [Request("POST", registry.NATIVE, it.profile, it.key) for it in members])
    visitors = random.Random(1).sample(members, min(count, VISITORS))
    return Fleet(server, count, visitors, members[:CALLEES], calls.caller_key(server))


def heartbeats(fleet: Fleet) -> list[Workload]:
    def at(base: str) -> Iterator[Request]:
        return (Request("POST", f"{base}/{it.id}/heartbeat", {}, it.key) for it in fleet.visitors)

    return [
        fleet.load("Heartbeat, native API", at(registry.NATIVE), 200, ALIVE),
        fleet.load("Heartbeat, Veritas", at(registry.VERITAS), 200, '"status":"online"'),
        fleet.load("Heartbeat, MCP", (mcp("fleet_heartbeat", it.key) for it in fleet.visitors), 200, '"timeout_ms":'),
    ]


def registrations(fleet: Fleet) -> list[Workload]:
    def at(base: str) -> Iterator[Request]:
        return (Request("POST", base, {**it.profile, "version": SERIAL}, it.key) for it in fleet.visitors)

    lithos = (
        mcp("lithos_agent_register", it.key, id=it.id, name=it.profile["name"], metadata={"run": SERIAL})
        for it in fleet.visitors
    )
    return [
        fleet.load("Register, native API", at(registry.NATIVE), 201, ALIVE),
        fleet.load("Register, Veritas", at(registry.VERITAS), 201, '"status":"online"'),
        fleet.load("Register, Lithos", lithos, 200, '"success":true'),
    ]


def look_ups(fleet: Fleet) -> list[Workload]:
    skills = [(f"skill-{at % (fleet.count // registry.MATCHES)}", it.key) for at, it in enumerate(fleet.visitors)]

    def finds(prefix: str) -> Iterator[Request]:
        return (Request("GET", prefix + skill, None, key) for skill, key in skills)

    asks = (mcp("fleet_find_agent", key, capability=skill, limit=registry.MATCHES) for skill, key in skills)
    cards = (Request("GET", f"/a2a/{it.id}/.well-known/agent-card.json", key=fleet.caller_key) for it in fleet.callees)
    return [
        fleet.load("Find by capability, native API", finds("/v1/agents?presence=alive&capability="), 200, ALIVE),
        fleet.load("Find by capability, Veritas", finds(f"{registry.VERITAS}/capabilities/"), 200, '"online"'),
        fleet.load("Find by capability, MCP", asks, 200, '"presence":"alive"'),
        fleet.load("An agent's card, A2A", cards, 200, '"skills":'),
    ]


def letters(fleet: Fleet, addressees: Sequence[Member]) -> list[Workload]:
    native, over_mcp, *_ = messages.sends([it.key for it in fleet.visitors], [it.id for it in addressees])
    return [
        replace(messages.at(fleet.server, native), name="Send a message, native API"),
        replace(messages.at(fleet.server, over_mcp), name="Send a message, MCP"),
    ]


def board_writes(fleet: Fleet, tasks: Sequence[str]) -> list[Workload]:
    visits = list(zip(tasks[:VISITORS], itertools.cycle(it.key for it in fleet.visitors)))
    loads = []
    for name, path, tool, body, status, text, lithos_text in [
        ("Claim a task", "claim", "task_claim", {"aspect": SERIAL}, 200, '"fence":', '"fence":'),
        ("Post a finding", "findings", "finding_post", {"summary": ANSWER}, 201, '"summary":', '"finding_id":'),
    ]:
        native = (Request("POST", f"/v1/tasks/{task}/{path}", body, key) for task, key in visits)
        lithos = (mcp(f"lithos_{tool}", key, task_id=task, **body) for task, key in visits)
        loads += [
            fleet.load(f"{name}, native API", native, status, text),
            fleet.load(f"{name}, Lithos", lithos, 200, lithos_text),
        ]
    return loads


def agent_calls(fleet: Fleet) -> list[Workload]:
    key = fleet.caller_key
    doors = [
        calls.doors(key, it.id) | {"MCP": mcp("fleet_call", key, to=it.id, text=calls.question())}
        for it in fleet.callees
    ]
    return [fleet.load(f"Call an agent, {door}", (it[door] for it in doors), 200, ANSWER) for door in doors[0]]


def tool_calls(fleet: Fleet) -> list[Workload]:
    found = send(fleet.server.port, [operator("GET", f"/v1/agents/{it.id}", None) for it in fleet.callees])
    invocation, keys = {"tool": "stock.count", "params": tools.ARGUMENTS}, [it.key for it in fleet.visitors]
    doors = {
        "MCP": [tools.call(tool_server.MODERN, "stock__count", key) for key in keys],
        "the relay": [replace(tools.call(tool_server.MODERN, "count", it), path="/mcp/servers/stock") for it in keys],
        "native API": [
            Request("POST", "/v1/tool-calls", {"tool": "stock.count", "arguments": tools.ARGUMENTS}, it) for it in keys
        ],
        "Chronos": [
            Request("POST", f"/api/v1/agent-callbacks/{agent['uuid']}/tools/invoke", invocation, member.key)
            for agent, member in zip(found, fleet.callees, strict=True)
        ],
    }
    return [fleet.load(f"Call a tool, {door}", requests, 200, ANSWER) for door, requests in doors.items()]


def flow_run(fleet: Fleet) -> Workload:
    request = Request("POST", calls.CHAT, calls.chat(flows.publish(fleet.server, "reply", 1)), fleet.caller_key)
    return fleet.load("Run a flow, Chat completions", [request], 200, '"finish_reason":"stop"')
