// What the TypeScript tests share.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";

const PROGRAM = process.env.FLEETBOOK_BIN ?? assert.fail("FLEETBOOK_BIN must name the binary");

/** Runs a command against the server, and returns what it prints. */
export type Fleetbook = (...words: string[]) => string;

/** Starts a server that ends with the test. */
export async function serve(context: TestContext, ...flags: string[]): Promise<Fleetbook> {
  const data = mkdtempSync(join(tmpdir(), "fleetbook-"));
  const env = { FLEETBOOK_DATA: data, FLEETBOOK_OPERATOR_KEY: "the-operator-of-this-test" };
  const server = spawn(PROGRAM, ["serve", "--listen", "127.0.0.1:0", ...flags], { env });
  const exited = once(server, "exit");
  context.after(async () => {
    server.kill();
    await exited;
    rmSync(data, { recursive: true });
  });
  for await (const line of createInterface(server.stderr)) {
    if (line.includes("Listening")) break;
  }
  const given = { FLEETBOOK_DATA: data, FLEETBOOK_KEY: env.FLEETBOOK_OPERATOR_KEY };
  return (...words) =>
    execFileSync(PROGRAM, words, { env: given, encoding: "utf8", stdio: "pipe" });
}

/** What `fleetbook connect` prints for `otter` with these flags. */
export function configuration(fleetbook: Fleetbook, ...flags: string[]): any {
  return JSON.parse(fleetbook("connect", "cursor", "--as", "otter", ...flags)).mcpServers.fleetbook;
}
