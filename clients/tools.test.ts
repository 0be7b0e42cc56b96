// The official TypeScript SDK and the official file server, with the gateway between them.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { configuration, serve } from "./support.js";

const FILE_SERVER = fileURLToPath(
  new URL("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url),
);

for (const mode of ["auto", "legacy"] as const) {
  test(`an imported file server gives an agent only its own tools, ${mode}`, async (context) => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "fleetbook-")));
    const [fleet, desktop] = [join(folder, "fleet"), join(folder, "desktop.json")];
    const [letter, forged] = [join(folder, "letter.txt"), join(folder, "forged.txt")];
    const files = { command: process.execPath, args: [FILE_SERVER, folder] };
    mkdirSync(fleet);
    writeFileSync(join(fleet, "otter.json"), JSON.stringify({ id: "otter" }));
    writeFileSync(desktop, JSON.stringify({ mcpServers: { files } }));
    writeFileSync(letter, "Twelve fish");
    const fleetbook = await serve(context, fleet);
    context.after(() => rmSync(folder, { recursive: true }));
    fleetbook("server", "import", desktop);
    fleetbook("server", "probe", "files");
    fleetbook("allow", "otter", "files.read_text_file");

    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    try {
      await client.connect(new StdioClientTransport(configuration(fleetbook)));
      const names = (await client.listTools()).tools.map((tool) => tool.name);
      const brokered = names.filter((name) => name.includes("__"));
      assert.deepEqual(brokered, ["files__read_text_file"]);
      const call = (name: string, path: string) =>
        client.callTool({ name, arguments: { path, content: "" } });

      const read = await call("files__read_text_file", letter);
      assert.deepEqual(read.content, [{ type: "text", text: "Twelve fish" }]);
      assert.deepEqual(read.structuredContent, { content: "Twelve fish" });
      assert.equal((await call("files__read_text_file", forged)).isError, true);
      const refused = await call("files__write_file", forged);
      assert.equal(refused.isError, true);
      assert.match(JSON.stringify(refused.content), /tool_not_allowed/);
      assert.equal(existsSync(forged), false);
    } finally {
      await client.close();
    }
    const calls: any[] = JSON.parse(fleetbook("tools", "log", "--json"));
    assert.deepEqual(
      calls.map((call) => call.state),
      ["refused", "failed", "succeeded"],
    );
    assert.equal(calls[0].hint, "fleetbook allow otter files.write_file");
  });
}
