"""`fleetbook mcp --server`, in front of the conformance fixture."""

import json
import sys
from typing import Any

from support import PROGRAM, ROOT, ClientTest, line_of


class Bridge(ClientTest):
    def setUp(self) -> None:
        super().setUp()
        fixture = self.program(sys.executable, "-m", "conformance.fixture", PYTHONPATH=str(ROOT / "clients"))
        self.server.api("PUT", "/servers/all", {"url": f"http://127.0.0.1:{line_of(fixture)}/mcp"})
        key = self.server.agent("otter", allowedTools=["all.*"])
        self.bridge = self.program(PROGRAM, "mcp", "--server", "all", FLEETBOOK_URL=self.server.url, FLEETBOOK_KEY=key)

    def ask(self, method: str, **params: object) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=self.bridge.stdin, flush=True)
        return json.loads(line_of(self.bridge))

    def test_a_session_is_opened_again_with_its_capabilities_after_a_restart(self) -> None:
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={"sampling": {}})
        self.server.kill()
        self.server.start()
        reply = self.ask("tools/call", name="test_sampling")
        self.assertEqual(reply.get("method"), "sampling/createMessage", reply)

    def test_it_mirrors_the_arguments_that_a_tool_wants_in_headers(self) -> None:
        prefix = "io.modelcontextprotocol"
        meta = {f"{prefix}/protocolVersion": "2026-07-28", f"{prefix}/clientCapabilities": {}}
        self.ask("tools/list", _meta=meta)
        reply = self.ask("tools/call", name="test_header", arguments={"region": "Köln"}, _meta=meta)
        self.assertEqual(reply["result"]["content"][0]["text"], "Done.")
