// The browser's half of bench/dashboard.py. It reads a plan, and prints what each page took.
import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";

import { chromium } from "@playwright/test";

import { LAUNCH_OPTIONS } from "../chromium.js";

const { origin, key, pages } = await json(stdin);
const browser = await chromium.launch(LAUNCH_OPTIONS);
const results = {};

for (const [name, [address, sign]] of Object.entries(pages)) {
  // A context of its own has an empty cache.
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 } });
  await context.request.post(`${origin}/v1/session`, { data: { token: key }, headers: { origin } });
  const page = await context.newPage();
  await page.goto(origin + address, { waitUntil: "commit" });
  const shown = await page.waitForFunction(measureOnceShown, sign, { timeout: 120_000 });
  results[name] = await shown.jsonValue();
  await context.close();
}

await browser.close();
stdout.write(JSON.stringify(results));

/** Runs in the page, at each frame. */
function measureOnceShown(sign) {
  const { document, performance } = globalThis;
  if (!document.querySelector(sign) || document.querySelector(".loading")) return undefined;
  const files = performance
    .getEntries()
    .filter((it) => it.encodedBodySize && !it.name.includes("/v1/"));
  return { ms: performance.now(), bytes: files.reduce((sum, it) => sum + it.encodedBodySize, 0) };
}
