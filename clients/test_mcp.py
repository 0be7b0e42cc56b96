"""The official Python SDK against the binary in FLEETBOOK_BIN, on every transport and in both eras."""

import json
import unittest
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent
from support import PATIENCE_SECONDS, Server

MODERN, LEGACY = "2026-07-28", "2025-11-25"


class Sdk(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.server = self.enterContext(Server())

    def configuration(self, *flags: str) -> Any:
        printed = self.server.command("connect", "cursor", "--as", "otter", *flags)
        return json.loads(printed)["mcpServers"]["fleetbook"]

    async def http(self) -> Any:
        entry = self.configuration("--http")
        http = await self.enterAsyncContext(httpx2.AsyncClient(headers=entry["headers"], trust_env=False))
        return streamable_http_client(entry["url"], http_client=http)

    def sse(self) -> Any:
        return sse_client(f"{self.server.url}/sse", headers=self.configuration("--http")["headers"])

    def bridge(self) -> StdioServerParameters:
        return StdioServerParameters(**self.configuration())

    async def test_http_modern(self) -> None:
        await self.work(await self.http(), MODERN)

    async def test_http_legacy(self) -> None:
        await self.work(await self.http(), LEGACY)

    async def test_sse_modern(self) -> None:
        await self.work(self.sse(), MODERN)

    async def test_sse_legacy(self) -> None:
        await self.work(self.sse(), LEGACY)

    async def test_bridge_modern(self) -> None:
        await self.work(self.bridge(), MODERN)

    async def test_bridge_legacy(self) -> None:
        await self.work(self.bridge(), LEGACY)

    async def work(self, transport: Any, revision: str) -> None:
        mode = "auto" if revision == MODERN else "legacy"
        async with Client(transport, mode=mode, read_timeout_seconds=PATIENCE_SECONDS) as client:
            self.assertEqual(client.protocol_version, revision)
            self.assertIn("fleet_whoami", client.instructions or "")
            await self.use_the_roster(client)
            await self.use_the_board(client)

    async def call(self, client: Client, tool: str, **arguments: Any) -> Any:
        result = await client.call_tool(tool, arguments)
        self.assertFalse(result.is_error, result)
        texts = [json.loads(block.text) for block in result.content if isinstance(block, TextContent)]
        self.assertEqual(texts, [result.structured_content])
        return result.structured_content

    async def use_the_roster(self, client: Client) -> None:
        me = await self.call(client, "fleet_whoami")
        self.assertEqual(me["agent"]["id"], "otter")
        self.assertEqual([tool.name for tool in (await client.list_tools()).tools], me["tools"])
        await self.call(client, "fleet_heartbeat", activity="busy")
        found = await self.call(client, "fleet_find_agent", query="otter")
        self.assertEqual([(agent["id"], agent["activity"]) for agent in found["agents"]], [("otter", "busy")])
        self.assertTrue((await client.call_tool("fleet_find_agent", {"limit": "many"})).is_error)

    async def use_the_board(self, client: Client) -> None:
        created = await self.call(client, "lithos_task_create", title="Count the fish", agent="otter")
        task_id = created["task_id"]
        work = {"task_id": task_id, "agent": "otter"}
        self.assertTrue((await self.call(client, "lithos_task_claim", **work, aspect="count"))["success"])
        await self.call(client, "lithos_finding_post", **work, summary="Twelve")
        findings = (await self.call(client, "lithos_finding_list", task_id=task_id))["findings"]
        self.assertEqual([(finding["agent"], finding["summary"]) for finding in findings], [("otter", "Twelve")])

        refusal = await self.call(client, "lithos_finding_list", task_id=task_id, since="yesterday")
        self.assertEqual((refusal["status"], refusal["code"]), ("error", "invalid_input"))
        nobody = await client.call_tool("lithos_agent_info", {"id": "nobody"})
        self.assertEqual((nobody.content, nobody.structured_content), ([], {"result": None}))

        await self.call(client, "lithos_task_complete", **work)
        self.assertEqual((await self.call(client, "lithos_task_get", task_id=task_id))["task"]["status"], "completed")
