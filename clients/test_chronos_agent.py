"""Agents written for Chronos use a server built on the `mcp` package, by the REST callback and by the MCP gateway."""

import asyncio
import json
import socket
import threading
import unittest
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from http.server import BaseHTTPRequestHandler
from typing import Any, cast
from urllib.parse import urlsplit

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer
from mcp.types import RequestParamsMeta, TextContent
from support import PATIENCE_SECONDS, Server, ask, eventually, respond, serving

TOOL = "reference.add"


@contextmanager
def serving_tools() -> Iterator[str]:
    tools = MCPServer("reference", log_level="ERROR")

    @tools.tool()
    def add(a: int, b: int) -> int:
        return a + b

    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(tools.streamable_http_app(), log_level="critical", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


class Agent:
    """Answers `N + M` with the tool's result. `token` stands for the one in its environment."""

    token = ""

    def answer(self, request: BaseHTTPRequestHandler, body: Any) -> None:
        a, b = map(int, body["messages"][-1]["content"].split("+"))
        message = {"role": "assistant", "content": self.add(request, body, {"a": a, "b": b})}
        respond(request, 200, {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    def add(self, request: BaseHTTPRequestHandler, body: Any, numbers: dict[str, int]) -> str:
        url = urlsplit(body["x_chronos_callback_url"])
        call = {"tool": TOOL, "params": numbers, "callId": body["x_chronos_call_id"]}
        status, reply = ask(url.netloc, "POST", url.path, call, {"Authorization": f"Bearer {self.token}"})
        return str(json.loads(reply)["result"]["content"][0]["text"]) if status == 200 else reply


class GatewayAgent(Agent):
    """Opens one MCP session, with its own token or else with that of its first invocation, and keeps it."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.calls: asyncio.Queue[tuple[Any, dict[str, int]]] = asyncio.Queue()
        self.answers: asyncio.Queue[str] = asyncio.Queue()

    def add(self, request: BaseHTTPRequestHandler, body: Any, numbers: dict[str, int]) -> str:
        self.loop.call_soon_threadsafe(self.calls.put_nowait, (request.headers, numbers))
        return asyncio.run_coroutine_threadsafe(self.answers.get(), self.loop).result(PATIENCE_SECONDS)

    async def work(self) -> None:
        async with AsyncExitStack() as stack:
            client = None
            while True:
                headers, numbers = await self.calls.get()
                try:
                    client = client or await self.connect(stack, headers)
                    meta = cast(RequestParamsMeta, {"chronosCallId": headers["x-chronos-call-id"]})
                    block = (await client.call_tool(TOOL, numbers, meta=meta)).content[0]
                    self.answers.put_nowait(block.text if isinstance(block, TextContent) else repr(block))
                except Exception as error:
                    self.answers.put_nowait(f"failed: {error!r}")

    async def connect(self, stack: AsyncExitStack, headers: Any) -> Client:
        bearer = {"Authorization": f"Bearer {self.token or headers['x-chronos-mcp-gateway-token']}"}
        http = await stack.enter_async_context(httpx2.AsyncClient(headers=bearer, trust_env=False))
        transport = streamable_http_client(headers["x-chronos-mcp-gateway-url"], http_client=http)
        client = await stack.enter_async_context(Client(transport, mode="legacy"))
        assert [tool.name for tool in (await client.list_tools()).tools] == [TOOL]
        return client


class RoundTrip(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        url = self.enterContext(serving_tools())
        self.server = self.enterContext(Server())
        self.chronos("POST", "/mcp-servers", {"name": "Reference", "transport": "streamable-http", "url": url})

    def chronos(self, method: str, path: str, body: object = None) -> Any:
        bearer = {"Authorization": f"Bearer {self.server.operator_key}"}
        status, reply = ask(self.server.url, method, f"/api/v1{path}", body, bearer)
        self.assertEqual(status, 200, reply)
        return json.loads(reply)

    def register(self, agent: Agent) -> Any:
        url = self.enterContext(serving(agent.answer))
        return self.chronos("POST", "/agents", {"name": "Adder", "serviceEndpoint": url, "allowedTools": [TOOL]})

    def gateway_agent(self) -> GatewayAgent:
        agent = GatewayAgent()
        self.addCleanup(asyncio.create_task(agent.work()).cancel)
        return agent

    async def invoke(self, question: str) -> tuple[str, list[tuple[str, str, bool]]]:
        """The answer, and the tool calls that the audit has for that invocation."""
        reply = await asyncio.to_thread(self.chronos, "POST", "/agents/adder/invoke", {"question": question})
        rows = self.chronos("GET", f"/audit/tool-invocations?callId={reply['executionId']}")["rows"]
        return reply["text"], [(row["agentSlug"], row["namespacedTool"], row["success"]) for row in rows]

    async def adds(self, a: int, b: int) -> None:
        self.assertEqual(await self.invoke(f"{a} + {b}"), (str(a + b), [("adder", TOOL, True)]))

    async def test_the_rest_callback(self) -> None:
        agent = Agent()
        agent.token = self.register(agent)["callbackToken"]
        await self.adds(2, 3)

    async def test_a_session_with_the_agents_own_token_serves_every_call(self) -> None:
        agent = self.gateway_agent()
        agent.token = self.register(agent)["mcpGatewayToken"]
        await self.adds(2, 3)
        await self.adds(40, 2)

    async def test_a_session_with_a_calls_token_ends_with_that_call(self) -> None:
        self.register(self.gateway_agent())
        await self.adds(2, 3)
        answer, calls = await self.invoke("40 + 2")
        self.assertEqual((answer.partition(":")[0], calls), ("failed", []))
