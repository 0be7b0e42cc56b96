"""The dispatcher, with agents that answer at once. The large missions have a task for each ten of `--agents`."""

import json
import statistics
import subprocess
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import report
import servers
import tools
from calls import ANSWER, CHAT, chat, checked, operator
from load import Request, send

SMALL, MOST_TASKS = 5, 1500
# A task's work, its quality control and its review.
TURNS = 3
POLL_SECONDS = 0.1
# Each call has its own `$request_id` in nginx, so each task adds a file of its own.
DIFF = "--- /dev/null\n+++ b/$request_id.txt\n@@ -0,0 +1 @@\n+A line.\n"
REPORT = {"kind": "report", "content": ANSWER}
ANSWERS: Mapping[str, Mapping[str, object]] = {
    "reporter": {"outputs": [REPORT]},
    "writer": {"outputs": [REPORT, {"kind": "diff", "content": DIFF}]},
    "judge": {"verdict": "pass", "reasons": ANSWER},
}


@dataclass(frozen=True)
class Shape:
    name: str
    tasks: int
    worker: str = "reporter"
    is_chained: bool = False

    def plan(self) -> Mapping[str, object]:
        def task(number: int) -> Mapping[str, object]:
            after = [number - 1] if self.is_chained and number else []
            return {"id": number, "title": f"Task {number}", "risk": "low", "agent": self.worker, "depends_on": after}

        return {"tasks": [task(it) for it in range(self.tasks)]}


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    tasks = min(count // 10, MOST_TASKS)
    large = [
        Shape("Independent tasks", tasks),
        Shape("Tasks in one chain", tasks, is_chained=True),
        Shape("Independent tasks that each add a file", tasks, "writer"),
    ]
    small = Shape(f"A whole mission of {SMALL} tasks that each add a file", SMALL, "writer")
    with agents(folder / "agents") as upstream:
        direct = checked("An agent, called directly", upstream, Request("POST", f"/judge{CHAT}", chat("judge")))
        direct_ms = 1000 / replace(direct, connections=1).run(seconds).per_second
        report.heading(f"Missions of {tasks:,} tasks: the time for each, less its {TURNS} agents' own")
        report.figure("One disk sync, mean", tools.sync_ms(folder / "synced"), "ms")
        report.figure(direct.name, direct_ms, "ms")
        for place, shape in enumerate([*large, small]):
            (folder / "agents/plan.json").write_text(completion(shape.plan()))
            runs = [mission(binary, folder / f"{place}-{it}", upstream, shape) for it in range(rounds)]
            whole_ms = statistics.median(ms for ms, _ in runs)
            if shape is small:
                report.figure(shape.name, whole_ms, "ms")
            else:
                # Where files change, git is run to apply and check each diff, which is not the dispatcher's time.
                most = 10 if shape.worker == "reporter" else None
                report.figure(shape.name, whole_ms / tasks - TURNS * direct_ms, "ms", most=most)
                report.figure("Memory, peak", max(mib for _, mib in runs), "MiB")


def mission(binary: Path, folder: Path, upstream: servers.Server, shape: Shape) -> tuple[float, float]:
    """Runs one on a new server. Returns its milliseconds from start to end, and the server's peak MiB."""
    subprocess.run(["git", "init", "--quiet", folder / "project"], check=True)
    team = {"mission-planner": "planner", "quality-controller": "judge", "sec-reviewer": "judge", "reviewer": "judge"}
    (folder / "fleet").mkdir()
    (folder / "fleet/fleetbook.toml").write_text('[projects.bench]\npath = "../project"\n')
    for agent, part in {**team, shape.worker: shape.worker}.items():
        endpoints = {"chat": f"http://127.0.0.1:{upstream.port}/{part}"}
        card = {"id": agent, "tier": "A" if agent in team else "B", "endpoints": endpoints, "authority": {}}
        (folder / f"fleet/{agent}.json").write_text(json.dumps(card))
    with servers.fleetbook(binary, folder, folder / "fleet") as ours:
        request = {"objective": shape.name, "project": "bench", "budget_usd": 10_000, "budget_tokens": 10**9}
        (state,) = send(ours.port, [operator("POST", "/v1/missions", request)])
        path = f"/v1/missions/{state['id']}"
        while not state["ended_at"]:
            if state["paused"]:
                raise SystemExit(f"{shape.name}: the mission is paused, so no result: {state['paused']}")
            time.sleep(POLL_SECONDS)
            (state,) = send(ours.port, [operator("GET", path, None)])
        summary = send(ours.port, [operator("GET", f"{path}/report", None)])[0]["markdown"]
        files = shape.tasks if shape.worker == "writer" else 0
        if f"validated: {shape.tasks} of {shape.tasks} tasks done, {files} files" not in summary:
            raise SystemExit(f"{shape.name}: not every task was done, so no result: {summary:.500}")
        took = datetime.fromisoformat(state["ended_at"]) - datetime.fromisoformat(state["created_at"])
        return took.total_seconds() * 1000, ours.peak_mib()


def agents(folder: Path) -> AbstractContextManager[servers.Server]:
    """The planner answers with `folder/plan.json`, which is too long for nginx's settings."""
    quoted = {part: completion(answer).replace("\\", "\\\\") for part, answer in ANSWERS.items()}
    locations = "".join(f"location /{part} {{ return 200 '{text}'; }}\n" for part, text in quoted.items())
    # nginx refuses a POST to a file, but serves the file as that refusal's page.
    planner = f"""
        location / {{ return 200 "{{}}"; }}
        location /planner {{ error_page 405 =200 /plan.json; return 405; }}
        location = /plan.json {{ root "{folder.resolve()}"; }}
    """
    return servers.nginx(folder, locations + planner)


def completion(answer: Mapping[str, object]) -> str:
    message = {"role": "assistant", "content": json.dumps({"kind": "done", **answer})}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return json.dumps({"choices": choices, "usage": {"prompt_tokens": 200, "completion_tokens": 200}})
