"""Requests, and how fast a server answers them under wrk."""

import http.client
import itertools
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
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

    def run(self, seconds: int) -> Speed:
        with tempfile.NamedTemporaryFile("w", newline="") as file:
            file.write("\0".join(request.wire(self.port) for request in self.requests))
            file.flush()
            script = Path(__file__).with_name("check.lua")
            load = ["-t1", f"-c{self.connections}", f"-d{seconds}s", "--timeout", "10s", "-s", str(script)]
            checks = [file.name, str(self.status), self.text, str(self.times), SERIAL, str(next(FIRST_SERIALS))]
            command = ["wrk", *load, f"http://127.0.0.1:{self.port}", "--", *checks]
            before = self.cpu_seconds()
            output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        rate, p99, failed, first = output.partition("RESULT ")[2].split(" ", 3)
        if int(failed) > 0 or float(rate) == 0:
            raise SystemExit(f"{self.name}: {failed} wrong replies, so no result. The first: {first[:500]}")
        return Speed(float(rate), float(p99), (self.cpu_seconds() - before) * 1e6 / (float(rate) * seconds))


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
