"""Requests, and how fast a server answers them under wrk."""

import asyncio
import http.client
import itertools
import json
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# In a request, this becomes a number of the same length that no other request of any run has.
SERIAL = "<the-serial>"
FIRST_SERIALS = itertools.count(10 ** (len(SERIAL) - 1), 10**8)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: object = None
    key: str | None = None
    extra_headers: Sequence[tuple[str, str]] = ()

    def text(self) -> str:
        return "" if self.body is None else json.dumps(self.body, separators=(",", ":"))

    def headers(self, port: int) -> dict[str, str]:
        headers = {"Host": f"127.0.0.1:{port}", **dict(self.extra_headers)}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if self.method != "GET":
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(self.text()))}
        return headers

    def wire(self, port: int) -> str:
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers(port).items())
        return f"{self.method} {self.path} HTTP/1.1\r\n{headers}\r\n{self.text()}"


def mcp(tool: str, key: str, **arguments: object) -> Request:
    call = {"name": tool, "arguments": arguments}
    return Request("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, key)


def send(port: int, requests: Iterable[Request]) -> list[Any]:
    """Sends requests one by one, outside any measurement, and returns their JSON replies."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    replies = []
    for request in requests:
        connection.request(request.method, request.path, request.text(), request.headers(port))
        reply = connection.getresponse()
        body = reply.read()
        if reply.status >= 300:
            raise http.client.HTTPException(f"{request.path} gave {reply.status}: {body!r}")
        replies.append(json.loads(body))
    connection.close()
    return replies


def send_together(port: int, requests: Sequence[Request]) -> list[Any]:
    """As `send`, but on many connections, so that durable writes share their commits."""
    replies: list[Any] = [None] * len(requests)
    unsent = enumerate(requests)

    async def converse() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            for index, request in unsent:
                writer.write(request.wire(port).encode())
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.findall(rb"(?i)content-length: *(\d+)", head)[0]))
                if not head.startswith(b"HTTP/1.1 2"):
                    raise http.client.HTTPException(f"{request.path} gave {head.split()[1].decode()}: {body!r}")
                replies[index] = json.loads(body)

    async def send_all() -> None:
        await asyncio.wait_for(asyncio.gather(*(converse() for _ in range(256))), 60 + len(requests) / 500)

    asyncio.run(send_all())
    return replies


@dataclass(frozen=True)
class Speed:
    per_second: float
    p99_ms: float
    # The server's processor time for each request, which a busy machine distorts less than a rate.
    cpu_us: float = 0


@dataclass(frozen=True, eq=False)
class Workload:
    """Requests to send in turn. Each reply must have `status`, and hold `text` exactly `times` times."""

    name: str
    port: int
    requests: Sequence[Request]
    status: int
    text: str
    times: int = 1
    connections: int = 64
    cpu_seconds: Callable[[], float] = float
    # Other replicas. Each gets a wrk of its own, with an equal share of the connections and of the pace.
    other_ports: Sequence[int] = ()
    # Requests each second, or 0 for as many as are answered.
    pace: float = 0

    def run(self, seconds: int) -> Speed:
        """With several replicas, the p99 is that of the slowest."""
        ports = [self.port, *self.other_ports]
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            commands = [self.wrk(ports, index, Path(folder, str(index)), seconds) for index in range(len(ports))]
            before = self.cpu_seconds()
            loads = [stack.enter_context(subprocess.Popen(it, stdout=subprocess.PIPE, text=True)) for it in commands]
            speeds = [self.result(load.communicate()[0]) for load in loads]
        rate, p99 = sum(it.per_second for it in speeds), max(it.p99_ms for it in speeds)
        return Speed(rate, p99, (self.cpu_seconds() - before) * 1e6 / (rate * seconds))

    def run_for(self, count: int) -> None:
        """Sends at least `count`, outside any measurement."""
        made, seconds = 0.0, 1
        while made < count:
            rate = self.run(seconds).per_second
            made += rate * seconds
            seconds = max(1, int((count - made) / rate))

    def wrk(self, ports: Sequence[int], index: int, file: Path, seconds: int) -> list[str]:
        """The requests are dealt out among the ports, and each moves on to another port with every pass."""
        port, shares = ports[index], len(ports)
        dealt = (request for turn in range(shares) for request in self.requests[(index + turn) % shares :: shares])
        file.write_text("\0".join(request.wire(port) for request in dealt), newline="")
        script, connections = Path(__file__).with_name("check.lua"), (self.connections + index) // shares
        load = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "10s", "-s", str(script)]
        checks = [str(file), str(self.status), self.text, str(self.times), SERIAL, str(next(FIRST_SERIALS))]
        return ["wrk", *load, f"http://127.0.0.1:{port}", "--", *checks, str(self.pace / shares)]

    def result(self, output: str) -> Speed:
        if "RESULT " not in output:
            raise SystemExit(f"{self.name}: wrk failed, so no result. {output}")
        rate, p99, failed, first = output.partition("RESULT ")[2].split(" ", 3)
        if int(failed) > 0 or float(rate) == 0:
            raise SystemExit(f"{self.name}: {failed} wrong replies, so no result. The first: {first[:500]}")
        return Speed(float(rate), float(p99))


def medians(workloads: Sequence[Workload], rounds: int, seconds: int) -> dict[Workload, Speed]:
    """Runs the workloads interleaved, so that a slow spell of the machine falls on all alike."""
    runs = [[workload.run(seconds) for workload in workloads] for _ in range(rounds)]
    return {workload: median(speeds) for workload, speeds in zip(workloads, zip(*runs, strict=True), strict=True)}


def median(speeds: Sequence[Speed]) -> Speed:
    return Speed(
        statistics.median(speed.per_second for speed in speeds),
        statistics.median(speed.p99_ms for speed in speeds),
        statistics.median(speed.cpu_us for speed in speeds),
    )
