import { expectAccessibleIn, type Look } from "./support/accessible";
import { SMALL_LIBRARY } from "./support/agentFiles";
import { BROKEN_CARD, SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

const LOOKS: Look[] = [
  ["dark", 320],
  ["light", 320],
  ["dark", 1400],
  ["light", 1400],
];

test("sign-in and the empty overview are accessible", async ({ page, server, dashboard }) => {
  await page.goto(`${server.origin}/#signin=stale`);
  await expect(page.getByRole("alert")).toBeVisible();
  await expectAccessibleIn(page, LOOKS);

  await dashboard.submitKey(server.operatorKey);
  await expect(page.getByRole("heading", { name: "No agents yet" })).toBeVisible();
  await expectAccessibleIn(page, LOOKS);
});

test.describe(() => {
  test.use({ fleet: SMALL_LIBRARY });

  test("the library and its panels are accessible", async ({ page, server, dashboard }) => {
    await dashboard.open("/library");
    await expect(dashboard.rows("Library agents")).toHaveCount(2);
    await expectAccessibleIn(page, LOOKS);

    await page.goto(`${server.origin}/library?shelf=skills&skill=pruning`);
    await dashboard.unfold("Full text");
    await expect(page.getByText("# Steps")).toBeVisible();
    await expectAccessibleIn(page, LOOKS);
  });
});

test.describe(() => {
  test.use({ fleet: { ...SMALL_FLEET, "broken.json": BROKEN_CARD } });

  test("the roster, the panel and the banners are accessible", async ({
    page,
    server,
    dashboard,
  }) => {
    for (const activity of ["online", "busy", "idle"]) {
      await server.register({ id: activity, model: "small-1", capabilities: ["search"] });
      await server.heartbeat(activity, { activity, task_title: "Map the valley" });
    }
    await dashboard.open("/agents?q=e");
    await expect(page.getByText("broken.json:3")).toBeVisible();
    await expectAccessibleIn(page, LOOKS);

    await page.goto(`${server.origin}/agents?agent=buyer&team=supplies`);
    await page.getByRole("button", { name: "Collect key" }).click();
    await expect(page.getByRole("button", { name: "Copy key" })).toBeVisible();
    await server.stop();
    await expect(dashboard.connection).toHaveText("Reconnecting");
    await expectAccessibleIn(page, LOOKS);
  });
});
