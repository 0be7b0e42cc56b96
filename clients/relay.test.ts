// The official TypeScript SDK and the official example server, with the bridge and the relay between.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { configuration, serve } from "./support.js";

const SERVER = fileURLToPath(
  new URL("node_modules/@modelcontextprotocol/server-everything/dist/index.js", import.meta.url),
);
const [SAMPLING, SLOW] = ["trigger-sampling-request", "trigger-long-running-operation"];

for (const mode of ["auto", "legacy"] as const) {
  test(`a legacy program is relayed whole, ${mode}`, async (context) => {
    const fleet = mkdtempSync(join(tmpdir(), "fleetbook-"));
    const allowedTools = ["all.*", `all.${SAMPLING}`, `all.${SLOW}`];
    const program = `command = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify([SERVER, "stdio"])}`;
    writeFileSync(join(fleet, "otter.json"), JSON.stringify({ id: "otter", allowedTools }));
    writeFileSync(join(fleet, "fleetbook.toml"), `[servers.all]\n${program}\n`);
    const fleetbook = await serve(context, fleet);
    context.after(() => rmSync(fleet, { recursive: true }));

    const bridge = configuration(fleetbook);
    const options = { versionNegotiation: { mode }, capabilities: { sampling: {} } };
    const client = new Client({ name: "test", version: "1" }, options);
    client.setRequestHandler("sampling/createMessage", async () => ({
      role: "assistant",
      model: "none",
      content: { type: "text", text: "Twelve fish" },
    }));
    try {
      await client.connect(
        new StdioClientTransport({ ...bridge, args: [...bridge.args, "--server", "all"] }),
      );
      assert.ok((await client.listTools()).tools.some((tool) => tool.name === "echo"));
      const { uri } = (await client.listResources()).resources[0]!;
      assert.equal((await client.readResource({ uri })).contents[0]?.uri, uri);
      assert.equal((await client.getPrompt({ name: "simple-prompt" })).messages.length, 1);

      const sampled = await client.callTool({ name: SAMPLING, arguments: { prompt: "How many?" } });
      assert.match(JSON.stringify(sampled.content), /Twelve fish/);

      const stop = new AbortController();
      const slow = { name: SLOW, arguments: { duration: 600, steps: 6000 } };
      const onprogress = () => stop.abort("it has begun");
      await assert.rejects(client.callTool(slow, { onprogress, signal: stop.signal }), /has begun/);
    } finally {
      await client.close();
    }
  });
}
