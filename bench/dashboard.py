"""How soon each page of the dashboard is usable, in Chromium, with a large fleet and a long history.

It needs Node, and `npm ci` in web/. `FLEETBOOK_BENCH_CALLS` sets the number of calls, which is a million by default.
"""

import json
import os
import statistics
import subprocess
from pathlib import Path

import calls
import report
import servers
from load import Request, Workload, send

CALLS = int(os.environ.get("FLEETBOOK_BENCH_CALLS", "1000000"))
TEAMS = 50
CALLED_AGENTS = 500
TASKS = 1000
BROWSER = Path(__file__).resolve().parents[1] / "web/bench/pages.js"

# Each page's address, and an element that it has only once it shows its data.
PAGES = {
    "Overview": ("/", ".chart"),
    "Approvals": ("/approvals", ".approval pre"),
    "Agents": ("/agents", "a.agent-row"),
    "An agent's calls": ("/agents/agent-1?view=calls", "tbody tr"),
    "Studio, org chart": ("/studio", ".tile"),
    "Studio, network": ("/studio?view=network", ".tile"),
    "Board": ("/board", ".task-card"),
    "Calls": ("/calls", "tbody tr"),
    "Messages": ("/message-log", "tbody tr"),
    "Audit log": ("/audit-log", "tbody tr"),
    "Budgets": ("/budgets", "tbody tr"),
    "Usage by agent": ("/budgets?view=by-agent", "tbody tr"),
    "Keys": ("/keys", "tbody tr"),
}


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with calls.upstream(folder / "upstream") as agent, servers.fleetbook(binary, folder / "fleetbook") as ours:
        fill(ours, f"http://127.0.0.1:{agent.port}", count, seconds)
        plan = {"origin": f"http://127.0.0.1:{ours.port}", "key": servers.OPERATOR_KEY, "pages": PAGES}
        visits = [visit(plan) for _ in range(rounds)]

    report.heading(f"The dashboard, loaded afresh, with {count:,} agents and {CALLS:,} calls")
    for name in PAGES:
        report.figure(name, statistics.median(it[name]["ms"] for it in visits), "ms", most=1000)
    report.figure("First load, compressed", visits[0]["Overview"]["bytes"] / 1000, "kB", most=300)


def fill(ours: servers.Server, url: str, count: int, seconds: int) -> None:
    send(ours.port, (card(number, url) for number in range(count)))
    key = calls.caller_key(ours)
    called = [f"agent-{number}" for number in range(min(count, CALLED_AGENTS))]
    requests = [Request("POST", calls.CHAT, calls.chat(agent), key) for agent in called]
    load = Workload("Calls", ours.port, requests, 200, calls.ANSWER)
    made = 0.0
    while made < CALLS:
        made += load.run(seconds).per_second * seconds

    send(ours.port, (calls.operator("POST", "/v1/tasks", {"title": f"Task {number}"}) for number in range(TASKS)))
    orders = ({"from": agent, "subtype": "order", "amount_usd": 5, "payload": {"crates": 40}} for agent in called)
    send(ours.port, (calls.operator("POST", "/v1/messages", order) for order in orders))


def card(number: int, url: str) -> Request:
    """Ten agents report to each manager. Only those that are called have an endpoint, and so are probed."""
    body: dict[str, object] = {"id": f"agent-{number}", "team": f"team-{number % TEAMS}"}
    if number > 0:
        body["org"] = {"reportsTo": f"agent-{(number - 1) // 10}"}
    if number < CALLED_AGENTS:
        body |= {"endpoints": {"chat": url}, "budget": {"tokensPerMonth": 10**12}}
    return calls.operator("PUT", f"/v1/agents/agent-{number}/card", body)


def visit(plan: object) -> dict[str, dict[str, float]]:
    browser = subprocess.run(["node", BROWSER], input=json.dumps(plan), stdout=subprocess.PIPE, text=True, check=True)
    return dict(json.loads(browser.stdout))
