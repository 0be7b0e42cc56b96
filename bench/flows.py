"""Built-in agents, on a model and a tool that answer at once. `--agents` has no effect."""

import statistics
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import calls
import report
import servers
import streams
import tool_server
import tools
from calls import ANSWER, CHAT, FILLER, caller_key, chat, checked, operator, question
from load import Request, Workload, median, medians, send

STEPS = 21
RUNS = 1000
HUGE = 1_000_000 // len(FILLER)
# Each huge message is stored, so a long run would fill the disk.
HUGE_SECONDS, HUGE_CONNECTIONS = 1, 8
SYSTEM = "You keep the stock."
# Each kind of step, and how many syncs its record may take.
KINDS: Mapping[str, tuple[Mapping[str, object], int]] = {
    "reply": ({"type": "reply", "text": ANSWER}, 0),
    "model": ({"type": "model", "system": SYSTEM, "memory": False}, 1),
    "tool": ({"type": "tool", "tool": "stock.count", "arguments": tools.ARGUMENTS}, 1),
}


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    with calls.upstream(folder / "model") as model:
        time_steps(binary, folder / "steps", model, rounds, seconds)
        time_runs(binary, folder / "runs", model, rounds, seconds)
    hold_runs(binary, folder / "held")


def time_steps(binary: Path, folder: Path, model: servers.Server, rounds: int, seconds: int) -> None:
    """A step's time is the difference between a long flow and a short one, so the call's own time is not in it."""
    with (
        tool_server.start(folder / "upstream", {}) as upstream,
        servers.fleetbook(binary, folder / "fleetbook", *model_flags(model)) as ours,
    ):
        tools.register(ours, "stock", upstream, tool_server.PATH)
        mocks = {
            "model": checked("The model", model, Request("POST", CHAT, chat("small"))),
            "tool": checked("The tool", upstream, tools.call(tool_server.MODERN, "count", "")),
        }
        chains = {kind: [chain(ours, kind, length) for length in (1, STEPS)] for kind in KINDS}
        workloads = [*mocks.values(), *(it for pair in chains.values() for it in pair)]
        runs = [
            ({it: replace(it, connections=1).run(seconds) for it in workloads}, tools.sync_ms(folder / "synced"))
            for _ in range(rounds)
        ]
    mean_ms = {it: 1000 / median([speeds[it] for speeds, _ in runs]).per_second for it in workloads}
    sync = statistics.median(sync for _, sync in runs)

    report.heading(f"Steps, from flows of 1 and of {STEPS}, on one connection")
    report.figure("One disk sync, mean", sync, "ms")
    for mock in mocks.values():
        report.figure(f"{mock.name}, called directly", mean_ms[mock], "ms")
    for kind, (short, long) in chains.items():
        whole = (mean_ms[long] - mean_ms[short]) / (STEPS - 1)
        own = whole - (mean_ms[mocks[kind]] if kind in mocks else 0) - KINDS[kind][1] * sync
        report.figure(f"A run of one `{kind}` step", mean_ms[short], "ms")
        report.figure(f"Each further `{kind}` step", whole, "ms")
        report.figure("Of that, the engine's", own, "ms", most=1)


def time_runs(binary: Path, folder: Path, model: servers.Server, rounds: int, seconds: int) -> None:
    with servers.fleetbook(binary, folder, *model_flags(model)) as ours:
        key = caller_key(ours)
        send(ours.port, [operator("PUT", "/v1/agents/prompt/card", {"id": "prompt", "instructions": SYSTEM})])
        agents = {"a flow of one step": publish(ours, "model", 1), "a prompt agent": "prompt"}
        direct = checked("The model, called directly", model, Request("POST", CHAT, chat("small")))
        small = [
            checked(f"{door}, {name}", ours, request)
            for name, agent in agents.items()
            for door, request in calls.doors(key, agent).items()
        ]
        report.heading("Runs, 1 kB each way")
        for workload, speed in medians([direct, *small], rounds, seconds).items():
            report.rate(workload.name, speed)
        report.figure("Memory, peak under load", ours.peak_mib(), "MiB")

        huge = [
            checked(f"Chat completions, {name}", ours, Request("POST", CHAT, chat(agent, question(HUGE)), key))
            for name, agent in agents.items()
        ]
        huge = [replace(it, connections=HUGE_CONNECTIONS) for it in huge]
        report.heading(f"Runs with a message of 1 MB, {HUGE_CONNECTIONS} connections")
        for workload, speed in medians(huge, rounds, HUGE_SECONDS).items():
            report.rate(workload.name, speed)
        report.figure("Memory, peak under load", ours.peak_mib(), "MiB")


def hold_runs(binary: Path, folder: Path) -> None:
    streams.allow_many_files()
    (folder / "fleet").mkdir(parents=True)
    with servers.fleetbook(binary, folder, folder / "fleet") as ours:

        def announce(url: str) -> None:
            (folder / "fleet/fleetbook.toml").write_text(f'[models.slow]\nurl = "{url}"\n')
            send(ours.port, [operator("POST", "/v1/fleet/apply", {})])

        request = Request("POST", CHAT, {**chat(publish(ours, "model", 1)), "stream": True}, caller_key(ours))
        streams.hold(ours.port, request, RUNS, announce)
        report.heading("Runs held at a slow model")
        report.figure(f"Memory, peak with {RUNS:,} at once", ours.peak_mib(), "MiB", most=200)


def model_flags(model: servers.Server) -> list[str]:
    return ["--model-url", f"http://127.0.0.1:{model.port}/v1", "--model", "small-model"]


def publish(ours: servers.Server, kind: str, length: int) -> str:
    """A flow of `length` steps in a row. Returns its slug."""
    steps = {f"step_{it}": {**KINDS[kind][0], "next": f"step_{it + 1}"} for it in range(1, length)}
    flow = {"name": f"{kind} {length}", "steps": {**steps, f"step_{length}": KINDS[kind][0]}}
    (saved,) = send(ours.port, [operator("POST", "/v1/flows", {"flow": flow, "publish": True})])
    return str(saved["slug"])


def chain(ours: servers.Server, kind: str, length: int) -> Workload:
    """An operator's reply has each step's output, so the count of answers in it shows that every step ran."""
    request = operator("POST", "/v1/calls", {"to": publish(ours, kind, length), "text": question()})
    name, steps = f"{length} `{kind}` steps", send(ours.port, [request])[0]["run"]["steps"]
    if [ANSWER in it.get("output", "") for it in steps] != [True] * length:
        raise SystemExit(f"{name}: not every step gave the answer, so no result: {steps!r:.500}")
    return checked(name, ours, request)
