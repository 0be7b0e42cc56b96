"""The project's Python client, and the example agent, making calls through the binary in FLEETBOOK_BIN."""

import json
import shutil
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from support import PATIENCE_SECONDS, PROGRAM, ROOT, ClientTest, line_of, respond, serving

# isort: split
from fleetbook import Usage

USAGE = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}
HEAD = {"id": "chatcmpl-1", "created": 1, "model": "small-model"}


def say(request: BaseHTTPRequestHandler, text: str | None) -> None:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    respond(request, 200, {**HEAD, "object": "chat.completion", "choices": [choice], "usage": USAGE})


def begin_stream(request: BaseHTTPRequestHandler, piece: str) -> None:
    request.send_response(200)
    request.send_header("Content-Type", "text/event-stream")
    request.end_headers()
    emit(request, choices=[{"index": 0, "delta": {"content": piece}}])


def emit(request: BaseHTTPRequestHandler, **chunk: object) -> None:
    request.wfile.write(f"data: {json.dumps({**HEAD, 'object': 'chat.completion.chunk', **chunk})}\n\n".encode())


class Calls(ClientTest):
    def setUp(self) -> None:
        super().setUp()
        self.person = self.client(self.server.operator_key)

    def agent(self, id: str, answer: Callable[[BaseHTTPRequestHandler, Any], object], **card: object) -> str:
        return self.server.agent(id, endpoints={"chat": self.enterContext(serving(answer))}, **card)

    def test_text_and_messages(self) -> None:
        self.agent("echo", lambda request, body: say(request, body["messages"][-1]["content"]))
        done = self.person.call("echo", "Hello")
        self.assertEqual((done.state, done.agent, done.text, done.usage), ("finished", "echo", "Hello", Usage(3, 2)))
        self.assertEqual(self.person.execution(done.id).state, "finished")
        self.assertEqual(self.person.call("echo", [{"role": "user", "content": "Hi"}], session="s").text, "Hi")

    def test_failures_are_raised_and_not_retried(self) -> None:
        asked: list[int] = []

        def fail(request: BaseHTTPRequestHandler, body: Any) -> None:
            asked.append(int(body["messages"][-1]["content"]))
            respond(request, asked[-1], {"error": {"message": "No"}})

        self.agent("failing", fail)
        for theirs, ours in [(400, 400), (429, 429), (500, 502)]:
            with self.refused(ours):
                self.person.call("failing", str(theirs))
        self.assertEqual(asked, [400, 429, 500])
        with self.refused(404):
            self.person.call("nobody", "Hello")

    def test_a_slow_call_times_out_or_is_cancelled(self) -> None:
        released = threading.Event()
        self.agent("slow", lambda *_: released.wait(PATIENCE_SECONDS))
        self.addCleanup(released.set)
        with self.refused(504):
            self.person.call("slow", "Hello", terms={"timeout_ms": 1000})
        started = self.person.call("slow", "Hello", wait=False)
        self.assertFalse(started.has_ended)
        self.person.cancel(started.id)
        self.assertEqual(self.person.execution(started.id, wait=30).state, "cancelled")

    def test_a_stream_is_read_as_it_arrives(self) -> None:
        heard = threading.Event()

        def answer(request: BaseHTTPRequestHandler, _: object) -> None:
            begin_stream(request, "One")
            if heard.wait(PATIENCE_SECONDS):
                emit(request, choices=[{"index": 0, "delta": {"content": "Two"}, "finish_reason": "stop"}])
                emit(request, choices=[], usage=USAGE)
                request.wfile.write(b"data: [DONE]\n\n")

        self.agent("talker", answer)
        pieces = []
        with self.person.stream("talker", "Count") as stream:
            for piece in stream:
                pieces.append(piece)
                heard.set()
        self.assertEqual((pieces, self.person.execution(stream.id).usage), (["One", "Two"], Usage(3, 2)))

    def test_a_stream_that_fails_raises(self) -> None:
        def answer(request: BaseHTTPRequestHandler, _: object) -> None:
            begin_stream(request, "One")
            emit(request, error={"message": "Out of fish"})

        self.agent("talker", answer)
        with self.refused(502):
            list(self.person.stream("talker", "Count"))

    def test_delegation_is_under_a_grant_that_ends_with_the_call(self) -> None:
        headers: dict[str, str] = {}
        chains: list[list[str]] = []

        def delegate(request: BaseHTTPRequestHandler, _: object) -> None:
            headers.update(request.headers.items())
            with otter.granted(request.headers):
                inner = otter.call("heron", "Hello")
            chains.append(inner.chain)
            say(request, inner.parent)

        self.agent("heron", lambda request, _: say(request, "Hello"))
        otter = self.client(self.agent("otter", delegate, delegates=["heron"]))
        outer = self.person.call("otter", "Ask the heron")
        self.assertEqual((outer.text, chains), (outer.id, [["otter"]]))
        with otter.granted(headers), self.refused(401):
            otter.call("heron", "Hello")

    def test_reported_spending_counts_against_the_budget(self) -> None:
        otter = self.client(self.agent("otter", lambda request, _: say(request, "Hello"), budget={"usdPerDay": 5}))
        otter.report_spend(amount_usd=6, input_tokens=10, output_tokens=5, model="small-model", note="elsewhere")
        with self.refused(403, "denied"):
            self.person.call("otter", "Hello", terms={"reserve_usd": 1})


class Example(ClientTest):
    """The desk of examples/README.md, with its agents on free ports."""

    def setUp(self) -> None:
        super().setUp()
        self.fleet = self.server.folder / "desk"
        shutil.copytree(ROOT / "examples/desk", self.fleet)
        for id in ["triage", "refunds"]:
            self.point(id, None)
        self.server.kill()
        self.server.environment |= {"FLEETBOOK_FLEET_DIR": str(self.fleet), "FLEETBOOK_NO_RELOAD": "1"}
        self.server.start()
        for id in ["triage", "refunds"]:
            run = [PROGRAM, "run", id, "--", sys.executable, str(ROOT / "examples/agent.py")]
            agent = self.program(*run, PORT="0", FLEETBOOK_DATA=self.server.environment["FLEETBOOK_DATA"])
            self.point(id, line_of(agent).split()[-1])
        self.server.command("apply")

    def point(self, id: str, url: str | None) -> None:
        path = self.fleet / f"{id}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"endpoints": {"chat": url} if url else {}}))

    def test_a_grant_narrows_the_ceiling_and_the_team_runs_out(self) -> None:
        def call(agent: str, ticket: str) -> str:
            return self.server.command("call", agent, ticket)

        self.assertIn("asked the bookkeeper to refund $40.00", call("triage", "Order 17 came damaged: $40"))
        self.assertIn("asked the bookkeeper to refund $60.00", call("refunds", "Order 18 is lost: $60"))
        self.assertIn("waits for approval", call("triage", "Order 19 is lost: $60"))
        [approval] = self.server.api("GET", "/approvals")["items"]
        self.server.api("POST", f"/approvals/{approval['id']}/decision", {"approve": True})
        self.assertIn("the team `support`", call("refunds", "Order 20 is lost: $70"))

        paid = self.server.api("GET", "/agents/bookkeeper/inbox")["items"]
        self.assertEqual([it["amount_usd"] for it in paid], [40, 60, 60])
        self.assertRegex(self.server.command("usage"), r"bookkeeper .* unmetered\b.*\nrefunds .* \$0\.0\d+ +\$160\n")
