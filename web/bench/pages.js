// The browser's half of bench/dashboard.py. It reads a plan, and prints what each page took.
import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";

import { chromium } from "@playwright/test";

import { LAUNCH_OPTIONS } from "../chromium.js";

const PATIENCE = { timeout: 120_000 };

const { origin, key, pages } = await json(stdin);
const browser = await chromium.launch(LAUNCH_OPTIONS);
// The walk comes first, so that nothing before it has warmed the server.
const results = { walked: await walk(), afresh: await loadEach() };
await browser.close();
stdout.write(JSON.stringify(results));

/** Goes from page to page in one tab, so that each pays for whatever the last left running. */
async function walk() {
  const tab = await newTab();
  const times = {};
  for (const page of pages) {
    times[page.name] = await (page.is_loaded ? load(tab, page) : follow(tab, page));
    if (page.left_during) {
      await tab.waitForRequest((request) => request.url().includes(page.left_during), PATIENCE);
    }
  }
  await tab.context().close();
  return times;
}

async function loadEach() {
  const times = {};
  for (const page of pages) {
    const tab = await newTab();
    times[page.name] = await load(tab, page);
    await tab.context().close();
  }
  return times;
}

/** A context of its own has an empty cache. */
async function newTab() {
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 } });
  await context.request.post(`${origin}/v1/session`, { data: { token: key }, headers: { origin } });
  return context.newPage();
}

async function load(tab, page) {
  await tab.goto(origin + page.address, { waitUntil: "commit" });
  return measure(tab, page, 0);
}

/** Does what a click on one of the dashboard's links does. */
async function follow(tab, page) {
  const start = await tab.evaluate((address) => {
    const now = globalThis.performance.now();
    globalThis.history.pushState(null, "", address);
    globalThis.dispatchEvent(new globalThis.PopStateEvent("popstate"));
    return now;
  }, page.address);
  return measure(tab, page, start);
}

async function measure(tab, { name, sign }, start) {
  try {
    const shown = await tab.waitForFunction(measureOnceShown, { sign, start }, PATIENCE);
    return await shown.jsonValue();
  } catch (cause) {
    throw new Error(`${name} never showed ${sign}`, { cause });
  }
}

/** Runs in the page, at each frame. */
function measureOnceShown({ sign, start }) {
  const { document, performance } = globalThis;
  if (!document.querySelector(sign) || document.querySelector(".loading")) return undefined;
  const files = performance
    .getEntries()
    .filter((it) => it.encodedBodySize && !it.name.includes("/v1/"));
  const bytes = files.reduce((sum, it) => sum + it.encodedBodySize, 0);
  return { ms: performance.now() - start, bytes };
}
