"""The ways in that are not HTTP: the stdio bridge, and mail over NATS."""

import json
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import messages
import report
import servers
from calls import operator
from files import expect
from load import Request, Speed, Workload, mcp, median, send
from nats_client import PULLED, Connection

AGENTS = 100
UNDER_WAY = 64
# In each round.
SINGLE_LETTERS, LETTERS = 50, 2000
LETTER = {"subtype": "order.placed", "payload": messages.PAYLOAD}
STREAM = "FLEETBOOK_INBOX"


def run(binary: Path, folder: Path, count: int, rounds: int, seconds: int) -> None:
    """Its sizes are its own, whatever `count` and `seconds` are."""
    fleet, url = folder / "fleet", f"nats://fleetbook:{secrets.token_hex(16)}@127.0.0.1:{servers.free_port()}"
    ids = messages.write_chart(fleet, AGENTS)
    with servers.fleetbook(binary, folder / "bridged", fleet) as ours:
        time_bridge(binary, ours, rounds)
    with servers.fleetbook(binary, folder, fleet) as ours:
        keys = [it["secret"] for it in send(ours.port, [operator("POST", f"/v1/agents/{it}/key", {}) for it in ids])]

        def printed(*words: str | Path) -> str:
            variables = client_variables(ours) | {"FLEETBOOK_NATS": url}
            return subprocess.check_output([binary, "nats", *words], env=variables, text=True).strip()

        (folder / "nats.conf").write_text(printed("config", "--store", folder / "streams"))
        urls = [printed("url", it) for it in ids]
    port = servers.free_port()
    nats: list[str | Path] = ["nats-server", "-c", folder / "nats.conf", "--http_port", str(port)]
    with ExitStack() as stack:
        stack.enter_context(servers.running(nats, folder / "nats", port, Request("GET", "/healthz"), {}))
        ours = stack.enter_context(servers.fleetbook(binary, folder, fleet, FLEETBOOK_NATS=url))
        own, *connections = (stack.enter_context(closing(Connection(it))) for it in [url, *urls])
        time_nats(ours, own, [Agent(*it) for it in zip(ids, keys, connections, strict=True)], rounds)


def client_variables(ours: servers.Server) -> dict[str, str]:
    return {"FLEETBOOK_URL": f"http://127.0.0.1:{ours.port}", "FLEETBOOK_KEY": servers.OPERATOR_KEY}


def speed_of(waits: Sequence[float], seconds: float) -> Speed:
    return Speed(len(waits) / seconds, 1000 * sorted(waits)[len(waits) * 99 // 100])


@dataclass(frozen=True)
class Bridge:
    process: servers.Server
    write: Callable[[bytes], object]
    read: Callable[[], bytes]

    def run(self, workload: Workload) -> Speed:
        """For a second, with as many requests under way as `workload` has connections."""
        line = (workload.requests[0].text().replace('"id":1,', '"id":%d,') + "\n").encode()
        sent: dict[int, float] = {}
        waits: list[float] = []
        started, before = time.perf_counter(), self.process.cpu_seconds()
        while (is_sending := time.perf_counter() - started < 1) or sent:
            while is_sending and len(sent) < workload.connections:
                number = len(waits) + len(sent)
                sent[number] = time.perf_counter()
                self.write(line % number)
            reply = self.read().decode()
            expect(f"{workload.text} in {reply}", reply.count(workload.text), workload.times)
            waits.append(time.perf_counter() - sent.pop(json.loads(reply)["id"]))
        speed = speed_of(waits, time.perf_counter() - started)
        return replace(speed, cpu_us=(self.process.cpu_seconds() - before) * 1e6 / len(waits))


@contextmanager
def bridge(binary: Path, ours: servers.Server, agent: str) -> Iterator[Bridge]:
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    started, command = time.perf_counter(), [str(binary), "mcp", "--as", agent]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=client_variables(ours), stdin=pipe, stdout=pipe, stderr=pipe) as process:
        requests, replies = process.stdin, process.stdout
        assert requests and replies

        def write(line: bytes) -> None:
            requests.write(line)
            requests.flush()

        write(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).encode() + b"\n")
        expect("The revision", json.loads(replies.readline())["result"]["protocolVersion"], hello["protocolVersion"])
        write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        yield Bridge(servers.Server(0, process.pid, time.perf_counter() - started), write, replies.readline)


def time_bridge(binary: Path, ours: servers.Server, rounds: int) -> None:
    (issued,) = send(ours.port, [operator("POST", "/v1/agents/agent-1/key", {})])
    request = mcp("fleet_send", issued["secret"], to="agent-3", **LETTER)
    many = Workload("", ours.port, [request], 200, messages.DELIVERED, connections=UNDER_WAY)
    single = replace(many, connections=1)
    report.heading("Sending a message through the stdio bridge")
    with bridge(binary, ours, "agent-2") as through:
        runs = [[speed for it in (single, many) for speed in (it.run(1), through.run(it))] for _ in range(rounds)]
        direct_single, bridged_single, direct, bridged = map(median, zip(*runs, strict=True))
        report.figure("From its start to the answer to `initialize`", 1000 * through.process.start_seconds, "ms")
        report.latency("`/mcp` directly, one at a time", direct_single)
        report.latency("The bridge, one at a time", bridged_single)
        report.rate(f"`/mcp` directly, {UNDER_WAY} under way", direct)
        report.ratio(f"The bridge, {UNDER_WAY} under way", bridged, direct)
        report.figure("Memory, peak of the bridge", through.process.peak_mib(), "MiB")


@dataclass(frozen=True, eq=False)
class Agent:
    id: str
    key: str
    connection: Connection

    def publish(self, body: object) -> None:
        self.connection.publish(f"agents.{self.id}.outbox", body, key=self.key)

    def pull(self, count: int) -> None:
        self.connection.publish(f"fleetbook.CONSUMER.MSG.NEXT.{STREAM}.{self.id}", {"batch": count}, PULLED)


# The numbers of the messages that wait in each inbox.
Mail = dict[Agent, list[int]]


def time_nats(ours: servers.Server, own: Connection, agents: Sequence[Agent], rounds: int) -> None:
    deadline = time.monotonic() + 30
    # The outboxes share one more.
    while consumers(own) <= len(agents):
        expect("Each inbox has a consumer within 30 s", time.monotonic() < deadline, True)
        time.sleep(0.02)
    ring = list(zip(agents, [*agents[1:], *agents[:1]], strict=True)) * (LETTERS // len(agents))
    cases = {"to as many inboxes": ring, "to one inbox": [(sender, agents[0]) for sender, _ in ring]}
    singles = []
    rates: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for _ in range(rounds):
        waits = []
        for pair in ring[:SINGLE_LETTERS]:
            took, mail = deliver([pair])
            waits.append(took)
            publish_acknowledgements(mail)
        singles.append(speed_of(waits, sum(waits)))
        acknowledge(own, {})
        for name, pairs in cases.items():
            took, mail = deliver(pairs)
            rates[name].append((len(pairs) / took, len(pairs) / acknowledge(own, mail)))
    report.heading(f"Mail over NATS, from its publication until it is pulled, among {len(agents)} agents")
    report.latency("One letter at a time", median(singles))
    for name, runs in rates.items():
        delivered, removed = (report.rounded(median([Speed(it, 0) for it in each])) for each in zip(*runs, strict=True))
        report.row(f"{LETTERS:,} letters from all, {name}", f"{delivered}/s", "")
        report.row("Acknowledging those, until their copies are gone", f"{removed}/s", "")
    report.figure("Memory, peak of Fleetbook", ours.peak_mib(), "MiB")


def deliver(pairs: Sequence[tuple[Agent, Agent]]) -> tuple[float, Mail]:
    """Each pair is a sender and an addressee. Every letter must reach its own, once."""
    mark, mail = secrets.token_hex(8), Mail()
    due: dict[Agent, set[tuple[str, str]]] = {}
    for place, (sender, addressee) in enumerate(pairs):
        due.setdefault(addressee, set()).add((sender.id, f"{mark}-{place}"))
    started = time.perf_counter()
    for addressee, letters in due.items():
        addressee.pull(len(letters))
    for place, (sender, addressee) in enumerate(pairs):
        sender.publish({"id": f"{mark}-{place}", "to": addressee.id, **LETTER})
    for addressee, letters in due.items():
        pulled = [addressee.connection.pulled() for _ in letters]
        expect("The letters", {(it["from"], it["id"]) for it in pulled if it["payload"] == messages.PAYLOAD}, letters)
        mail[addressee] = [it["number"] for it in pulled]
    took = time.perf_counter() - started
    for sender, _ in pairs:
        sender.connection.answer()
    return took, mail


def publish_acknowledgements(mail: Mail) -> None:
    for agent, numbers in mail.items():
        for start in range(0, len(numbers), 1000):
            agent.publish({"acknowledge": numbers[start : start + 1000]})
            agent.connection.answer()


def acknowledge(own: Connection, mail: Mail) -> float:
    """Returns how long it takes for both streams to be empty."""
    started = time.perf_counter()
    publish_acknowledgements(mail)
    while held(own, STREAM) or held(own, "FLEETBOOK_OUTBOX"):
        expect("The copies are gone within 30 s", time.perf_counter() - started < 30, True)
        time.sleep(0.005)
    return time.perf_counter() - started


def held(own: Connection, stream: str) -> int:
    own.publish(f"$JS.API.STREAM.INFO.{stream}", {})
    return int(own.answer()["state"]["messages"])


def consumers(own: Connection) -> int:
    own.publish("$JS.API.INFO", {})
    return int(own.answer()["consumers"])
