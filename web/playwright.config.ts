import { defineConfig } from "@playwright/test";

import { LAUNCH_OPTIONS } from "./chromium.js";

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  // These are limits on waiting for a named condition, set for a slow, shared machine.
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    viewport: { width: 1400, height: 900 },
    screenshot: "only-on-failure",
    launchOptions: LAUNCH_OPTIONS,
  },
});
