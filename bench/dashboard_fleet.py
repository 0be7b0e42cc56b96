"""A server with data for every page of the dashboard. Most of it is older than the calls, and so lies under them."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import calls
import flows
import missions
import servers
import tool_server
import tools
from calls import operator
from corpus import Writer
from load import Request, Workload, send

TEAMS = 50
CALLED_AGENTS = 500
TASKS = 1000
# How many there are of each thing that a fleet has few of. It is more than one page of a list.
SEVERAL = 60
# This is less than one page, so the list of messages has to look under all the calls for the rest.
LATE_MESSAGES = 10
SERVERS = [f"server-{number}" for number in range(20)]
# Each agent of a mission, and which of the mock's parts it plays.
MISSION_TEAM = {
    "mission-planner": "planner",
    "quality-controller": "judge",
    "sec-reviewer": "judge",
    "reviewer": "judge",
    "reporter": "reporter",
}


@dataclass(frozen=True)
class Items:
    """One of each thing that has a page of its own."""

    server: str
    mission: int
    call: str
    canvas: str


@contextmanager
def filled(binary: Path, folder: Path, count: int, call_count: int) -> Iterator[tuple[servers.Server, Items]]:
    writer = Writer(1)
    lists = {slug: [tool_server.definition(writer, f"tool_{it}") for it in range(tools.TOOLS_EACH)] for slug in SERVERS}
    called = [f"agent-{number}" for number in range(min(count, CALLED_AGENTS))]
    with (
        calls.upstream(folder / "upstream") as agent,
        tool_server.start(folder / "tools", lists) as upstream,
        missions.agents(folder / "team") as team,
        servers.fleetbook(binary, folder / "fleetbook", write_fleet(folder, team, count // 10, writer)) as ours,
    ):
        send(ours.port, (card(number, f"http://127.0.0.1:{agent.port}") for number in range(count)))
        add_tools(ours, upstream)
        add_board(ours, called, writer)
        add_controls(ours)
        canvas = add_flows(ours)
        mission = add_missions(ours, folder / "team/plan.json", max(1, count // 100))
        send_orders(ours, called)
        call = make_calls(ours, called, call_count)
        send_orders(ours, called[:LATE_MESSAGES])
        yield ours, Items(SERVERS[0], mission, call, canvas)


def write_fleet(folder: Path, team: servers.Server, shelved: int, writer: Writer) -> Path:
    """A project and its team, an agent with tools, and `shelved` each of library agents and skills."""
    subprocess.run(["git", "init", "--quiet", folder / "project"], check=True)
    files = {
        "fleetbook.toml": '[projects.bench]\npath = "../project"\n',
        "clerk.json": json.dumps({"id": "clerk", "allowedTools": [f"{slug}.*" for slug in SERVERS]}),
    }
    for agent, part in MISSION_TEAM.items():
        endpoints = {"chat": f"http://127.0.0.1:{team.port}/{part}"}
        tier = "B" if part == "reporter" else "A"
        files[f"{agent}.json"] = json.dumps({"id": agent, "tier": tier, "endpoints": endpoints, "authority": {}})
    for number in range(shelved):
        about = writer.sentence(10, 30)
        files[f"library/shelved-{number}.json"] = json.dumps({"id": f"shelved-{number}", "description": about})
        skill = f"skill-{number}"
        files[f"skills/{skill}/SKILL.md"] = f"---\nname: {skill}\ndescription: {about}\n---\n{writer.prompt()}"
    for name, text in files.items():
        path = folder / "fleet" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder / "fleet"


def card(number: int, url: str) -> Request:
    """Ten agents report to each manager. Only those that are called have an endpoint, and so are probed."""
    body: dict[str, object] = {"id": f"agent-{number}", "team": f"team-{number % TEAMS}"}
    if number > 0:
        body["org"] = {"reportsTo": f"agent-{(number - 1) // 10}"}
    if number < CALLED_AGENTS:
        body |= {"endpoints": {"chat": url}, "budget": {"tokensPerMonth": 10**12}}
    return operator("PUT", f"/v1/agents/agent-{number}/card", body)


def add_tools(ours: servers.Server, upstream: servers.Server) -> None:
    key = tools.agent_key(ours, "clerk")
    for slug in SERVERS:
        tools.register(ours, slug, upstream, f"/{slug}")
    uses = ({"tool": f"{slug}.tool_{it}", "arguments": tools.ARGUMENTS} for slug in SERVERS for it in range(10))
    send(ours.port, (Request("POST", "/v1/tool-calls", use, key) for use in uses))


def add_board(ours: servers.Server, agents: Sequence[str], writer: Writer) -> None:
    tasks = send(ours.port, (operator("POST", "/v1/tasks", {"title": f"Task {number}"}) for number in range(TASKS)))
    for agent, task in zip(agents, tasks, strict=False):
        finding, note = {"summary": writer.sentence(6, 18)}, {"title": f"Note of {agent}", "content": writer.prompt()}
        writes = {f"/v1/tasks/{task['id']}/findings": finding, "/v1/notes": note}
        send(ours.port, (operator("POST", f"{path}?agent={agent}", body) for path, body in writes.items()))


def add_controls(ours: servers.Server) -> None:
    for number in range(SEVERAL):
        writes = {
            "/v1/switches": {"scope": "resource", "target": f"ledger-{number}"},
            "/v1/keys": {"name": f"viewer-{number}", "role": "viewer"},
            "/v1/credentials": {"name": f"token-{number}", "fields": {"token": calls.TOKEN}},
        }
        send(ours.port, (operator("POST", path, body) for path, body in writes.items()))


def add_flows(ours: servers.Server) -> str:
    """Returns the address of the longest one's canvas."""
    for length in range(1, flows.STEPS + 1):
        slug = flows.publish(ours, "reply", length)
    return str(send(ours.port, [operator("GET", f"/v1/flows/{slug}", None)])[0]["canvas"])


def add_missions(ours: servers.Server, plan: Path, most_tasks: int) -> int:
    """Runs small ones to their end, and then one of `most_tasks`, whose id it returns."""
    for tasks in [1] * SEVERAL + [most_tasks]:
        shape = missions.Shape(f"A mission of {tasks}", tasks, is_chained=True)
        plan.write_text(missions.completion(shape.plan()))
        request = {"objective": shape.name, "project": "bench", "budget_usd": 10_000, "budget_tokens": 10**9}
        (state,) = send(ours.port, [operator("POST", "/v1/missions", request)])
        while not state["ended_at"]:
            if state["paused"]:
                raise SystemExit(f"{shape.name}: the mission is paused, so no result: {state['paused']}")
            time.sleep(missions.POLL_SECONDS)
            (state,) = send(ours.port, [operator("GET", f"/v1/missions/{state['id']}", None)])
    return int(state["id"])


def send_orders(ours: servers.Server, agents: Sequence[str]) -> None:
    """No agent may spend, so each order also makes an approval."""
    orders = ({"from": agent, "subtype": "order", "amount_usd": 5, "payload": {"crates": 40}} for agent in agents)
    send(ours.port, (operator("POST", "/v1/messages", order) for order in orders))


def make_calls(ours: servers.Server, agents: Sequence[str], count: int) -> str:
    """Makes at least `count`, and returns the id of the last, since the oldest may not be kept."""
    key = calls.caller_key(ours)
    requests = [Request("POST", calls.CHAT, calls.chat(agent), key) for agent in agents]
    Workload("Calls", ours.port, requests, 200, calls.ANSWER).run_for(count)
    (last,) = send(ours.port, [Request("POST", "/v1/calls", {"to": agents[0], "text": calls.question()}, key)])
    return str(last["id"])
