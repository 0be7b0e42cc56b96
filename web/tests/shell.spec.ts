import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { expectAccessible } from "./support/accessible";
import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

const FIRST_LOAD_LIMIT = 300_000;

test("every page survives a reload, and an empty one shows a command", async ({
  page,
  dashboard,
}) => {
  await dashboard.open("/");
  const links = page.getByRole("navigation", { name: "Pages" }).getByRole("link");
  await expect(links).toHaveCount(17);

  for (const link of await links.all()) {
    const name = (await link.innerText()).trim();
    await link.click();
    await page.reload();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
    // A new server has keys, and has logged their making.
    const isEmpty = !["Audit log", "Keys"].includes(name);
    await expect(
      isEmpty ? dashboard.button("Copy command").first() : page.getByRole("table"),
    ).toBeVisible();
  }
});

test("an address with a missing or malformed id says that there is no such item", async ({
  page,
  server,
  dashboard,
}) => {
  const addresses = {
    call: ["/calls/00000000-0000-4000-8000-000000000000", "/calls/nope"],
    mission: ["/missions/nope"],
    server: ["/tools/nope"],
    approval: ["/approvals?approval=nope"],
    entry: ["/audit-log?entry=1.5"],
    task: ["/board?task=no", "/board?task=."],
    note: ["/board?note=no"],
  };
  await dashboard.open("/canvas/%zz");
  await expect(page.getByText("There is no flow")).toBeVisible();
  for (const [noun, paths] of Object.entries(addresses)) {
    for (const path of paths) {
      await page.goto(server.origin + path);
      await expect(page.getByRole("alert")).toHaveText(`There is no ${noun} with this id.`);
      await expect(page.getByText("NaN")).toHaveCount(0);
    }
  }
});

test("the first load is under 300 kB compressed", async ({ page, dashboard }) => {
  const files = new Set(["/index.html"]);
  page.on("request", (request) => {
    const { pathname } = new URL(request.url());
    if (pathname.startsWith("/assets/")) files.add(pathname);
  });
  await dashboard.open("/");
  await expect(page.getByText("Nothing needs a person now.")).toBeVisible();

  const dist = join(import.meta.dirname, "../dist");
  const sizes = [...files].map((file) => gzipSync(readFileSync(join(dist, file))).length);
  expect(files).toContain("/assets/OverviewPage.js");
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(FIRST_LOAD_LIMIT);
});

test.describe("with a fleet folder", () => {
  test.use({ fleet: SMALL_FLEET });

  test("the palette and shortcuts lead to agents and pages", async ({
    page,
    server,
    dashboard,
  }) => {
    await dashboard.open("/");
    await page.keyboard.press("Control+k");
    await page.keyboard.type("buy");
    await expect(page.getByRole("option", { name: "Buyer", selected: true })).toBeVisible();
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await expect(page).toHaveURL(`${server.origin}/agents/buyer`);

    await page.keyboard.type("gb");
    await expect(page).toHaveTitle("Board · Fleetbook");
    await page.goBack();
    await expect(page).toHaveTitle("Buyer · Fleetbook");

    await dashboard.button("Go to").click();
    await page.getByRole("option", { name: "Turn off single-key shortcuts" }).click();
    await page.reload();
    await expect(page).toHaveTitle("Buyer · Fleetbook");
    await page.keyboard.type("gb");
    expect(page.url()).toBe(`${server.origin}/agents/buyer`);
  });

  test("a chosen theme outlasts a reload", async ({ page, dashboard }) => {
    await dashboard.open("/");
    await dashboard.button("Go to").click();
    await page.getByRole("option", { name: "Use the dark theme" }).click();
    await page.reload();
    await expect(page.locator("body")).toHaveCSS("background-color", "rgb(14, 15, 19)");
  });

  test("a role is offered only its own pages", async ({ page, dashboard }) => {
    await page.setViewportSize({ width: 390, height: 844 });
    await dashboard.openAs("caller", "/keys");
    await expect(page.getByText("Your role has no page at this address")).toBeVisible();
    await dashboard.button("Menu").click();
    const links = page.getByRole("navigation", { name: "Pages" }).getByRole("link");
    await expect(links).toHaveText(["Agents", "Studio", "Library", "Calls"]);

    await links.first().click();
    await expect(dashboard.names).toHaveText(["Buyer", "Chief"]);
    await expect(page.getByRole("link", { name: "Register agent" })).toHaveCount(0);
  });
});
