"""How soon each page of the dashboard is usable, in Chromium, with a large fleet and a long history.

It needs Node, and `npm ci` in web/. `FLEETBOOK_BENCH_CALLS` sets the number of calls, which is a million by default.
"""

import json
import os
import statistics
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

import dashboard_fleet
import report
import servers

CALLS = int(os.environ.get("FLEETBOOK_BENCH_CALLS", "1000000"))
BROWSER = Path(__file__).resolve().parents[1] / "web/bench/pages.js"


@dataclass(frozen=True)
class Page:
    name: str
    address: str
    # An element that it has only once it shows its data, and that the page before it lacks.
    sign: str
    # Whether the walk reaches it by a page load.
    is_loaded: bool = False
    # The walk leaves it just as it asks for this path again.
    left_during: str | None = None


def pages(items: dashboard_fleet.Items) -> list[Page]:
    """In the walk's order. What follows a list of messages reads the database, so it shows a search that blocks."""
    return [
        Page("Overview", "/", ".chart", is_loaded=True),
        Page("Messages", "/message-log", rows("Messages"), left_during="/v1/audit"),
        Page("Audit log", "/audit-log", rows("Entries")),
        Page("An agent's messages", "/message-log?agent=agent-1", rows("Messages"), left_during="/v1/audit"),
        Page("An agent's presence history", "/agents/agent-1", "[aria-label='Changes of presence'] li"),
        Page("An agent's calls", "/agents/agent-1?view=calls", rows("Calls")),
        Page("Approvals", "/approvals", ".approval pre"),
        Page("Agents", "/agents", "a.agent-row"),
        Page("Studio, org chart", "/studio", ".org-chart .tile"),
        Page("Studio, network", "/studio?view=network", ".tiles .tile"),
        Page("Flows", "/flows", "[aria-label='Flows'] li"),
        Page("Tools", "/tools", rows("Servers")),
        Page("Tool calls", "/tools?view=tool-calls", rows("Tool calls")),
        Page("A tool server", f"/tools/{items.server}", rows("Tools")),
        Page("Library", "/library", "[aria-label='Library agents'] li"),
        Page("Skills", "/library?shelf=skills", "[aria-label='Skills'] li"),
        Page("Missions", "/missions", rows("Missions")),
        Page("A mission", f"/missions/{items.mission}", "[aria-label='Task graph'] .tile"),
        Page("Board", "/board", ".task-card"),
        Page("Findings", "/board?view=findings", "[aria-label='Findings'] li"),
        Page("Notes", "/board?view=notes", rows("Notes")),
        Page("Calls", "/calls", rows("Calls")),
        Page("A call", f"/calls/{items.call}", rows("Call tree")),
        Page("Budgets", "/budgets", rows("Limits")),
        Page("Usage by agent", "/budgets?view=by-agent", rows("Usage by agent")),
        Page("Plan, before one is asked for", "/plan", ".empty-state .lucide-git-compare-arrows"),
        Page("Stop switches", "/switches", rows("Stop switches")),
        Page("Keys", "/keys", rows("Keys")),
        Page("Credentials", "/credentials", rows("Credentials")),
        Page("A flow on the canvas", items.canvas, ".react-flow__edge", is_loaded=True),
    ]


def rows(table: str) -> str:
    return f"table[aria-label='{table}'] tbody tr"


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with dashboard_fleet.filled(binary, folder, count, CALLS) as (ours, items):
        route = pages(items)
        origin = f"http://127.0.0.1:{ours.port}"
        plan = {"origin": origin, "key": servers.OPERATOR_KEY, "pages": [asdict(page) for page in route]}
        visits = [visit(plan) for _ in range(rounds)]

    size = f"with {count:,} agents and {CALLS:,} calls"
    # A stall may happen only on a first visit, which a median would hide.
    report.heading(f"The dashboard, from page to page in this order, {size}: the slowest round")
    for page in route:
        report.figure(page.name, max(it["walked"][page.name]["ms"] for it in visits), "ms", most=1000)
    report.heading(f"The dashboard, loaded afresh, {size}")
    for page in route:
        report.figure(page.name, statistics.median(it["afresh"][page.name]["ms"] for it in visits), "ms", most=1000)
    report.figure("First load, compressed", visits[0]["afresh"]["Overview"]["bytes"] / 1000, "kB", most=300)


def visit(plan: object) -> dict[str, dict[str, dict[str, float]]]:
    browser = subprocess.run(["node", BROWSER], input=json.dumps(plan), stdout=subprocess.PIPE, text=True, check=True)
    return dict(json.loads(browser.stdout))
