"""What the tests share: a server from the binary in FLEETBOOK_BIN, and the project's own Python client."""

import json
import os
import sys
import tempfile
import threading
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, run
from typing import Any
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

from fleetbook import Client, FleetbookError  # noqa: E402

PROGRAM = os.environ["FLEETBOOK_BIN"]
PATIENCE_SECONDS = 60


class Server:
    """A server on a data folder of its own. It keeps its address when it is started again."""

    def __enter__(self) -> "Server":
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.environment = {"FLEETBOOK_DATA": str(self.folder / "data")}
        self.url = "http://127.0.0.1:0"
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._folder.cleanup()

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("w") as errors:
            serve = [PROGRAM, "serve", "--listen", self.url.removeprefix("http://")]
            self._process = Popen(serve, env=self.environment, stdout=DEVNULL, stderr=errors)
        eventually(lambda: "Listening" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()
        self.url = (self.folder / "data/server.url").read_text().strip()
        self.operator_key = (self.folder / "data/operator.key").read_text().strip()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def command(self, *arguments: str) -> str:
        done = run([PROGRAM, *arguments], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def api(self, method: str, path: str, body: object = None) -> Any:
        """Asks as the operator."""
        status, reply = ask(self.url, method, f"/v1{path}", body, {"Authorization": f"Bearer {self.operator_key}"})
        assert status < 300, reply
        return json.loads(reply)

    def agent(self, id: str, **card: object) -> str:
        """Gives an agent a card, and returns its key."""
        self.api("PUT", f"/agents/{id}/card", {"id": id, **card})
        return str(self.api("POST", f"/agents/{id}/key", {})["secret"])


class ClientTest(unittest.TestCase):
    """Has a server, and an environment that names no other."""

    def setUp(self) -> None:
        self.server = self.enterContext(Server())
        self.environment = {"XDG_STATE_HOME": str(self.server.folder / "state"), "PYTHONPATH": str(ROOT / "python")}
        self.enterContext(patch.dict(os.environ, self.environment, clear=True))

    def client(self, key: str, **options: Any) -> Client:
        return self.enterContext(Client(self.server.url, key, **options))

    def program(self, *command: str | Path, **variables: str) -> "Popen[str]":
        process = Popen(command, env=self.environment | variables, stdin=PIPE, stdout=PIPE, text=True)
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    @contextmanager
    def refused(self, status: int, code: str | None = None) -> Iterator[None]:
        with self.assertRaises(FleetbookError) as caught:
            yield
        error = caught.exception
        self.assertEqual((error.status, error.code), (status, code or error.code), error)


def ask(url: str, method: str, path: str, body: object, headers: dict[str, str]) -> tuple[int, str]:
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE_SECONDS)) as connection:
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def line_of(process: "Popen[str]") -> str:
    assert process.stdout
    return str(process.stdout.readline().strip())


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.02)


@contextmanager
def serving(answer: Callable[[BaseHTTPRequestHandler, Any], object]) -> Iterator[str]:
    """Answers each POST, given its JSON, on a free port of loopback. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            respond(self, 200, {})

        def do_POST(self) -> None:
            answer(self, json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "null"))

        def log_message(self, *_: object, **__: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def respond(request: BaseHTTPRequestHandler, status: int, body: object, **headers: str) -> None:
    content = json.dumps(body).encode()
    request.send_response(status)
    for name, value in {"Content-Type": "application/json", "Content-Length": str(len(content)), **headers}.items():
        request.send_header(name, value)
    request.end_headers()
    request.wfile.write(content)
