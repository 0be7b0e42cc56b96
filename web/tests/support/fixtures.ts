import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { test as base, expect } from "@playwright/test";

import { Dashboard } from "./dashboard";
import { Server } from "./server";

interface Fixtures {
  /** Files that are in the fleet folder when the server starts. */
  fleet: Record<string, object | string>;
  /** Files in a folder named `project`, which the server scans if there are any. */
  scanned: Record<string, object | string>;
  /** Extra flags for `fleetbook serve`, separated by spaces. */
  flags: string;
  /** Environment variables for the server. */
  settings: Record<string, string>;
  /** Whether the server is `fleetbook demo`, which takes none of the above. */
  isDemo: boolean;
  server: Server;
  dashboard: Dashboard;
}

export const test = base.extend<Fixtures>({
  fleet: [{}, { option: true }],
  scanned: [{}, { option: true }],
  flags: ["", { option: true }],
  settings: [{}, { option: true }],
  isDemo: [false, { option: true }],

  server: async ({ fleet, scanned, flags, settings, isDemo }, use) => {
    const folder = mkdtempSync(join(tmpdir(), "fleetbook-web-"));
    const scan = Object.keys(scanned).length > 0 ? ["--scan", "project"] : [];
    const server = new Server(folder, [...scan, ...flags.split(" ").filter(Boolean)], settings);
    try {
      for (const [name, content] of Object.entries(fleet)) server.writeFleetFile(name, content);
      for (const [name, content] of Object.entries(scanned)) {
        server.writeFile(join("project", name), content);
      }
      await (isDemo ? server.startDemo() : server.start());
      await use(server);
    } finally {
      await server.stop();
      rmSync(folder, { recursive: true });
    }
  },

  // Whatever a test is about, an uncaught error or a breach of the content policy fails it.
  dashboard: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.exposeFunction("reportFault", (fault: string) => faults.push(fault));
    await page.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
      reportFault(event.violatedDirective + " blocked " + event.blockedURI))`);
    await use(new Dashboard(page, server));
    expect(faults).toEqual([]);
  },
});

export { expect };
