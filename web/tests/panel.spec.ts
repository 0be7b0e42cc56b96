import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";
import { manifestWith } from "./support/manifest";

test.use({ fleet: SMALL_FLEET });

test("the panel shows an agent's card, and leads to its manager", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open();
  await dashboard.card("Buyer").click();
  await expect(page).toHaveURL(`${server.origin}/agents?agent=buyer`);
  await expect(dashboard.panel).toContainText("Orders what the office runs out of.");
  await expect(dashboard.fact("State")).toHaveText("Unseen: it has never been heard from");
  await expect(dashboard.fact("File")).toHaveText("buyer.json");
  await expect(dashboard.fact("Money")).toHaveText("Up to $250.50");
  await expect(dashboard.fact("Risk")).toHaveText("Up to medium");
  await expect(dashboard.fact("Never changes")).toHaveText("payroll");
  await expect(dashboard.fact("Needs approval")).toHaveText("new-supplier");

  await dashboard.fact("Manager").getByRole("link", { name: "Chief" }).click();
  await expect(page).toHaveURL(`${server.origin}/agents/chief`);
  await expect(page.getByRole("region", { name: "Authority" })).toContainText("MoneyNone");
});

test("the panel follows edits to the card", async ({ server, dashboard }) => {
  await dashboard.open("/agents?agent=buyer");
  await expect(dashboard.fact("Money")).toHaveText("Up to $250.50");
  const card = SMALL_FLEET["buyer.json"];
  server.writeFleetFile("buyer.json", { ...card, authority: { maxAutonomousDollars: 1000 } });
  await expect(dashboard.fact("Money")).toHaveText("Up to $1,000");
});

test("the panel follows a profile, and says when its agent is gone", async ({
  server,
  dashboard,
}) => {
  await server.register({ id: "scout", metadata: { region: "north" } });
  await dashboard.open("/agents?agent=scout");
  await expect(dashboard.panel).toContainText("It has no card");
  await expect(dashboard.fact("Metadata")).toContainText('"region": "north"');

  await server.register({ id: "scout", metadata: { region: "south" } });
  await expect(dashboard.fact("Metadata")).toContainText('"region": "south"');

  await server.remove("scout");
  await expect(dashboard.panel.getByRole("alert")).toContainText("There is no agent with this id");
});

test("the panel sums up a runtime manifest", async ({ server, dashboard }) => {
  const manifest = manifestWith({ "tool.mcp": "supported", "run.stop": "advisory" });
  await server.register({ id: "scout", manifest });
  await dashboard.open("/agents?agent=scout");
  await expect(dashboard.panel).toContainText("Supports 1 of 39 runtime capabilities.");
  await expect(dashboard.fact("Runtime")).toHaveText("local 2.0, through local-shell");
  await expect(dashboard.fact("Supported")).toHaveText("tool.mcp");
  await expect(dashboard.fact("Advisory")).toHaveText("run.stop");
  await expect(dashboard.fact("Digest")).toHaveText(manifest.digest);
});

test("an id that no URL can hold is explained", async ({ dashboard }) => {
  await dashboard.open("/agents?agent=.");
  await expect(dashboard.panel.getByRole("alert")).toContainText("an id that is only dots");
});

test("an operator collects a key once, and it works", async ({ page, server, dashboard }) => {
  await dashboard.open("/agents?agent=buyer");
  await page.getByRole("button", { name: "Collect key" }).click();
  const shown = dashboard.panel.getByRole("region", { name: "Key" });
  await expect(shown).toContainText("Copy this key now");

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy key" }).click();
  await expect(shown).toContainText("Copied");
  const key = await page.evaluate(() => navigator.clipboard.readText());

  await server.heartbeat("buyer", {}, key);
  await expect(dashboard.fact("State")).toHaveText("Alive: it sent a heartbeat");
  await expect(shown).toContainText(key);

  await page.keyboard.press("Escape");
  await dashboard.card("Buyer").click();
  await expect(dashboard.fact("Id")).toHaveText("buyer");
  await expect(shown).toHaveCount(0);
});

test("nobody but an operator is offered a key", async ({ page, server, dashboard }) => {
  const { secret } = await server.call<{ secret: string }>("POST", "/v1/agents/chief/key");
  await page.goto(`${server.origin}/agents?agent=buyer`);
  await dashboard.submitKey(secret);
  await expect(dashboard.fact("Id")).toHaveText("buyer");
  await expect(page.getByRole("button", { name: "Collect key" })).toHaveCount(0);
});

for (const [device, width] of Object.entries({ desktop: 1400, phone: 390 })) {
  test(`the keyboard opens and closes the panel on a ${device}`, async ({ page, dashboard }) => {
    await page.setViewportSize({ width, height: 800 });
    await dashboard.open();
    await dashboard.card("Buyer").focus();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await expect(dashboard.panel.getByRole("heading", { name: "Chief" })).toBeFocused();

    await page.keyboard.press("Escape");
    await expect(dashboard.panel).toHaveCount(0);
    await expect(dashboard.card("Chief")).toBeFocused();
  });
}

test("an answer that cannot be shown leaves a way out, not a blank page", async ({
  page,
  dashboard,
}) => {
  await page.route("**/v1/agents/buyer", (route) => route.fulfill({ json: {} }));
  await dashboard.open("/agents?agent=buyer");
  await page.getByRole("link", { name: "Reload the dashboard" }).click();
  await expect(page).toHaveTitle("Overview · Fleetbook");
});
