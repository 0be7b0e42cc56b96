// The official TypeScript SDK against the binary in FLEETBOOK_BIN, on every transport and in both eras.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { configuration, serve } from "./support.js";

const REVISIONS = { auto: "2026-07-28", legacy: "2025-11-25" } as const;

/** What `fleetbook connect` prints with these flags. */
type Configure = (...flags: string[]) => any;

const TRANSPORTS: Record<string, (configure: Configure) => Transport> = {
  http(configure) {
    const { url, headers } = configure("--http");
    return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  },
  sse(configure) {
    const { url, headers } = configure("--http");
    return new SSEClientTransport(new URL("/sse", url), { requestInit: { headers } });
  },
  bridge: (configure) => new StdioClientTransport(configure()),
};

for (const [name, transport] of Object.entries(TRANSPORTS)) {
  for (const mode of ["auto", "legacy"] as const) {
    test(`${name}, ${REVISIONS[mode]}`, async (context) => {
      const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
      try {
        const fleetbook = await serve(context);
        await client.connect(transport((...flags) => configuration(fleetbook, ...flags)));
        assert.equal(client.getNegotiatedProtocolVersion(), REVISIONS[mode]);
        assert.match(client.getInstructions() ?? "", /fleet_whoami/);
        await useTheRoster(client);
        await useTheBoard(client);
      } finally {
        await client.close();
      }
    });
  }
}

async function useTheRoster(client: Client) {
  const me = await call(client, "fleet_whoami");
  assert.equal(me.agent.id, "otter");
  const listed = (await client.listTools()).tools.map((tool) => tool.name);
  assert.deepEqual(listed, me.tools);
  await call(client, "fleet_heartbeat", { activity: "busy" });
  const [found] = (await call(client, "fleet_find_agent", { query: "otter" })).agents;
  assert.deepEqual([found.id, found.activity], ["otter", "busy"]);
  const wrong = await client.callTool({ name: "fleet_find_agent", arguments: { limit: "many" } });
  assert.equal(wrong.isError, true);
}

async function useTheBoard(client: Client) {
  const agent = "otter";
  const { task_id } = await call(client, "lithos_task_create", { title: "Count the fish", agent });
  const claim = await call(client, "lithos_task_claim", { task_id, agent, aspect: "count" });
  assert.equal(claim.success, true);
  await call(client, "lithos_finding_post", { task_id, agent, summary: "Twelve" });
  const [finding] = (await call(client, "lithos_finding_list", { task_id })).findings;
  assert.deepEqual([finding.agent, finding.summary], [agent, "Twelve"]);

  const refusal = await call(client, "lithos_finding_list", { task_id, since: "yesterday" });
  assert.deepEqual([refusal.status, refusal.code], ["error", "invalid_input"]);
  const nobody = await client.callTool({ name: "lithos_agent_info", arguments: { id: "nobody" } });
  assert.deepEqual([nobody.content, nobody.structuredContent], [[], { result: null }]);

  await call(client, "lithos_task_complete", { task_id, agent });
  assert.equal((await call(client, "lithos_task_get", { task_id })).task.status, "completed");
}

async function call(client: Client, name: string, given = {}): Promise<any> {
  const result = await client.callTool({ name, arguments: given });
  assert.equal(result.isError, false, JSON.stringify(result));
  const texts = result.content.map((block) => block.type === "text" && JSON.parse(block.text));
  assert.deepEqual(texts, [result.structuredContent]);
  return result.structuredContent;
}
