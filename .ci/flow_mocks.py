"""What the flow templates talk to, on loopback: a scripted model, MCP servers and a web service."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

TOOLS = {"web": ["search"], "mail": ["send"], "events": ["list", "create", "update", "delete"]}
EVENTS = [{"name": "Launch"}]


class Mocks(ThreadingHTTPServer):
    """The model is below `/v1`, each MCP server at `/mcp/SLUG`, and the web service at `/events`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The messages that the model has yet to give, and the requests that it has had.
        self.script: deque[Json] = deque()
        self.asked: list[Json] = []
        # Each tool call with its arguments, and each request to the web service.
        self.acts: list[tuple[str, object]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


def says(content: str | Json) -> Json:
    return {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}


def uses(tool: str, **arguments: object) -> Json:
    function = {"name": tool.replace(".", "__"), "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}


class Handler(BaseHTTPRequestHandler):
    server: Mocks

    def do_GET(self) -> None:
        if self.path != "/events":
            return self.reply(405, {})
        self.server.acts.append(("GET /events", None))
        self.reply(200, EVENTS)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            self.complete(body)
        elif "id" in body:
            answer = self.serve_mcp(self.path.removeprefix("/mcp/"), body["method"], body.get("params", {}))
            self.reply(200, {"jsonrpc": "2.0", "id": body["id"], **answer})
        else:
            self.reply(202, {})

    def complete(self, body: Json) -> None:
        self.server.asked.append(body)
        if not self.server.script:
            return self.reply(500, {"error": {"message": "the script has ended"}})
        message = self.server.script.popleft()
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 5}
        self.reply(200, {"model": body["model"], "choices": [choice], "usage": usage})

    def serve_mcp(self, slug: str, method: str, params: Json) -> Json:
        match method:
            case "initialize":
                about = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
                return {"result": {**about, "serverInfo": {"name": slug, "version": "1"}}}
            case "ping":
                return {"result": {}}
            case "tools/list":
                return {"result": {"tools": [{"name": it, "inputSchema": {"type": "object"}} for it in TOOLS[slug]]}}
            case "tools/call":
                tool = f"{slug}.{params['name']}"
                self.server.acts.append((tool, params["arguments"]))
                return {"result": {"content": [{"type": "text", "text": f"The result of {tool}"}]}}
            case _:
                return {"error": {"code": -32601, "message": "Method not found"}}

    def reply(self, status: int, body: object) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """The checks report what matters."""
