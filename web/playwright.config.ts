import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  fullyParallel: true,
  reporter: "list",
  // These are limits on waiting for a named condition, set for a slow, shared machine.
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    viewport: { width: 1400, height: 900 },
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromiumPath(), args: ["--disable-gpu", "--disable-quic"] },
  },
});

function chromiumPath(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path =
    process.env.CHROMIUM ??
    ["chromium", "chromium-browser"]
      .flatMap((name) => folders.map((folder) => join(folder, name)))
      .find(existsSync);
  if (!path) throw new Error("No chromium on PATH. Install it, or set CHROMIUM to its path.");
  return path;
}
