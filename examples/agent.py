#!/usr/bin/env python3
"""The bookshop's support desk: two agents that answer chat completions by rules, with no model.

    fleetbook serve examples/desk &
    fleetbook run refunds -- python3 examples/agent.py &
    fleetbook run triage -- python3 examples/agent.py &
    fleetbook call triage 'Order 17 came damaged. Please refund $40.'

Without `fleetbook run`, set FLEETBOOK_URL and the agent's FLEETBOOK_KEY. PORT overrides the port.
"""

import json
import os
import re
import signal
import sys
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

# So that it runs from a clone. An agent of your own would `pip install ./python`.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

from fleetbook import Client, FleetbookError

MODEL = "keyword-rules"
LABELS = {"refund": "refund|damaged|lost", "delivery": "deliver|late|parcel", "account": "password|account"}


def triage(fleet: Client, ticket: str) -> str:
    """Labels a ticket, and delegates one that asks for money back."""
    label = next((label for label, words in LABELS.items() if re.search(rf"\b({words})", ticket, re.I)), "other")
    if label != "refund":
        return f"Label: {label}."
    return f"Label: refund. Refunds says: {fleet.call('refunds', ticket).text}"


def refunds(fleet: Client, ticket: str) -> str:
    """Asks the bookkeeper to pay. The gate decides whether that message gets through."""
    order, amount = re.search(r"order #?(\d+)", ticket, re.I), re.search(r"\$(\d[\d,]*(\.\d+)?)", ticket)
    if not order or not amount:
        return "Which order, and how much? For example: order 17, $40."
    total = float(amount[1].replace(",", ""))
    receipt = fleet.send("refund.requested", {"order": order[1], "total": total}, to="bookkeeper", amount_usd=total)
    if receipt.outcome == "escalated":
        return f"A refund of ${total:.2f} for order {order[1]} waits for approval {receipt.approval}."
    return f"I have asked the bookkeeper to refund ${total:.2f} for order {order[1]}."


# Each agent's work, and the port in its card's `endpoints.chat`.
AGENTS = {"triage": (triage, 3101), "refunds": (refunds, 3102)}


class Chat(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        """Fleetbook's health probe."""
        self.answer(200, json.dumps({"status": "ok"}))

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            content = request["messages"][-1]["content"]
            ticket = content if isinstance(content, str) else " ".join(part["text"] for part in content)
        except (ValueError, LookupError, TypeError):
            return self.fail(400, "expected a chat completion request whose last message is text")
        try:
            # Whatever is called or sent in here is judged as part of this call, and not as the agent's own act.
            with fleet.granted(self.headers):
                text = work(fleet, ticket)
        except FleetbookError as error:
            if error.code != "denied":
                return self.fail(401 if error.code == "no_grant" else 502, str(error))
            text = f"I may not do that: {error.detail}"

        # With no model there are no tokens, so words stand in for them.
        asked, said = len(ticket.split()), len(text.split())
        usage = {"prompt_tokens": asked, "completion_tokens": said, "total_tokens": asked + said}
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": MODEL}
        if request.get("stream"):
            return self.stream(head | {"object": "chat.completion.chunk"}, text, usage)
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        self.answer(200, json.dumps(head | {"object": "chat.completion", "choices": [choice], "usage": usage}))

    def stream(self, head: dict[str, Any], text: str, usage: dict[str, int]) -> None:
        deltas = [{"role": "assistant"}, *({"content": word} for word in re.findall(r"\S+\s*", text)), {}]
        choices = ({"index": 0, "delta": delta, "finish_reason": None if delta else "stop"} for delta in deltas)
        chunks = [*(head | {"choices": [choice]} for choice in choices), head | {"choices": [], "usage": usage}]
        events = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
        self.answer(200, events, "text/event-stream")

    def fail(self, status: int, message: str) -> None:
        self.answer(status, json.dumps({"error": {"message": message}}))

    def answer(self, status: int, body: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_request(self, *_: object, **__: object) -> None:
        """Fleetbook records each call."""


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Client() as fleet:
            # A second instance of `triage` is `triage~2`.
            work, port = AGENTS.get(fleet.agent.partition("~")[0]) or sys.exit(f"Run me as {' or '.join(AGENTS)}.")
            address = ("127.0.0.1", int(os.environ.get("PORT", port)))
            with ThreadingHTTPServer(address, Chat) as server, fleet.registered(model=MODEL):
                print(f"{fleet.agent} listens at http://127.0.0.1:{server.server_port}", flush=True)
                server.serve_forever()
    except (FleetbookError, OSError) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
