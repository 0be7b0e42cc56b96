"""Agent files: checking them, reloading one, searching them, and moving a Veritas registry."""

import json
import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import corpus
import registry
import report
import servers
from load import Request, Workload, medians, send

PAGE = 20
QUERIES = 1000


@dataclass(frozen=True)
class Run:
    output: Any
    seconds: float
    cpu_seconds: float


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    writer, projects, scale = corpus.Writer(seed=1), folder / "projects", max(1, count / 10_000)
    agents = corpus.write(projects, count, writer)
    # Otherwise the server's first commit would wait for these files to reach the disk.
    os.sync()
    report.heading(f"Files, {count:,} agents in {sum(it.path.stat().st_size for it in agents) / 1e6:.0f} MB")

    checks = [command(binary, None, "check", "--json", "--scan", projects) for _ in range(rounds)]
    expect("Agents checked", {len(check.output["agents"]) for check in checks}, {count})
    report.figure("`fleetbook check`", statistics.median(it.seconds for it in checks), "s", most=2 * scale)
    report.figure("`fleetbook check`, processor time", statistics.median(it.cpu_seconds for it in checks), "s")

    with servers.fleetbook(binary, folder / "fleetbook", "--scan", projects) as first:
        expect("Agents loaded", get(first.port, "/v1/fleet")["cards"], count)
        report.figure("First start, which stores every file", first.start_seconds, "s")
        report.figure("Memory, peak of the first start", first.peak_mib(), "MiB")
    with servers.fleetbook(binary, folder / "fleetbook", "--scan", projects) as ours:
        report.figure("Start, with no file changed", ours.start_seconds, "s", most=scale)
        searches(binary, ours.port, writer, agents, rounds, seconds)
        edits(ours.port, writer.random.sample(agents, 3 * rounds))
        report.figure("Memory, peak with searches and edits", ours.peak_mib(), "MiB", most=100 * scale)
    with servers.fleetbook(binary, folder / "veritas") as ours:
        veritas(binary, ours.port, folder / "agent-registry.json", count)


def searches(
    binary: Path, port: int, writer: corpus.Writer, agents: Sequence[corpus.Agent], rounds: int, seconds: int
) -> None:
    started = time.monotonic()
    expect("First search", get(port, search(agents[0].name))["items"] != [], True)
    report.figure("First search after a start", (time.monotonic() - started) * 1000, "ms")

    for agent in writer.random.sample(agents, PAGE):
        best = get(port, search(f"{agent.name} {agent.description}"))["items"][0]
        expect("Search for an agent's own words", best["name"], agent.name)
    # Each query has a common word, so that each has many agents to rank and must fill a page.
    common = corpus.COMMON.split()[:10]
    kinds: dict[str, Callable[[], list[str]]] = {
        "two words": lambda: writer.topics(1),
        "two words, one misspelt": lambda: [writer.topics(1)[0][:-1] + "q"],
        "a sentence of 15 words": lambda: writer.words(14),
        "a brief of 200 words, 20 of them unknown": lambda: writer.words(179) + [f"{it}q" for it in writer.topics(20)],
    }
    workloads = []
    for name, words in kinds.items():
        paths = (search(" ".join([writer.random.choice(common), *words()])) for _ in range(QUERIES))
        requests = [Request("GET", path, None, servers.OPERATOR_KEY) for path in paths]
        workloads.append(Workload(f"Search, {name}", port, requests, 200, '"score":', PAGE, connections=1))
    for workload, speed in medians(workloads, rounds, seconds).items():
        report.latency(workload.name, speed, most=5)

    runs = [command(binary, port, "search", "--json", word) for word in common]
    expect("Results through the CLI", {len(it.output) for it in runs}, {PAGE})
    report.figure("`fleetbook search`", statistics.median(it.seconds for it in runs) * 1000, "ms")


def edits(port: int, agents: Sequence[corpus.Agent]) -> None:
    """Saves one file at a time with a new word in its description, and waits until a search finds that word."""
    waits, statuses = [], []
    for number, agent in enumerate(agents):
        word = str(1000 + number * 111) * 2
        text = agent.path.read_text().replace(agent.description, f"{agent.description} {word}")
        started = time.monotonic()
        agent.path.write_text(text)
        while not (found := get(port, search(word))["items"]):
            expect("An edit is applied within 30 s", time.monotonic() - started < 30, True)
            time.sleep(0.005)
        waits.append(time.monotonic() - started)
        expect("The edited agent", [hit["name"] for hit in found], [agent.name])
        # The status follows the commit, and the next save must not be part of this one.
        time.sleep(0.5)
        statuses.append(get(port, "/v1/fleet"))
    report.figure("One edit, from save to found", statistics.median(waits) * 1000, "ms")
    for name, key in [("files read", "read"), ("cards changed", "changed")]:
        counts = {status[key] for status in statuses}
        report.row(f"One edit, {name}", " or ".join(map(str, sorted(counts))), report.judged("1", counts == {1}))


def veritas(binary: Path, port: int, file: Path, count: int) -> None:
    then = "2026-01-01T12:00:00.000Z"
    state = {"status": "offline", "registeredAt": then, "lastHeartbeat": then}
    records = {agent["id"]: agent | state for agent in (registry.agent(number, count) for number in range(count))}
    file.write_text(json.dumps({"agents": records, "lastUpdated": then}, indent=2))
    for name, outcome in [("Veritas import", "created"), ("Veritas import, repeated", "kept")]:
        imported = command(binary, port, "import", "veritas", "--json", file)
        expect(name, len(imported.output[outcome]), count)
        report.figure(name, imported.seconds, "s")
    exported = command(binary, port, "export", "veritas")
    expect("The export equals the import", exported.output["agents"] == records, True)
    report.figure("Veritas export", exported.seconds, "s")


def command(binary: Path, port: int | None, *arguments: str | Path) -> Run:
    """Runs a command that prints JSON, as a client of the server at `port` if there is one."""
    variables = {"FLEETBOOK_URL": f"http://127.0.0.1:{port}", "FLEETBOOK_KEY": servers.OPERATOR_KEY} if port else {}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run([binary, *arguments], env=variables, capture_output=True)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(f"fleetbook {arguments[0]} failed, so no result: {done.stderr.decode()}")
    return Run(json.loads(done.stdout), seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def search(text: str) -> str:
    return f"/v1/search?{urlencode({'q': text, 'limit': PAGE})}"


def get(port: int, path: str) -> Any:
    return send(port, [Request("GET", path, None, servers.OPERATOR_KEY)])[0]


def expect(name: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"{name}: got {found} in place of {wanted}, so no result.")
