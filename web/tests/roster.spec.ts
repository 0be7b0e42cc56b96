import { BROKEN_CARD, SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

test("an agent appears, works and leaves without a reload", async ({ page, server, dashboard }) => {
  await dashboard.open();
  await expect(page.getByText("fleetbook run my-agent -- sleep 600")).toBeVisible();

  await server.register({ id: "scout", name: "Scout", model: "small-1", capabilities: ["search"] });
  const card = dashboard.card("Scout");
  await expect(card).toContainText("Online");
  await expect(card).toContainText("small-1");
  await expect(card).toContainText("search");

  await server.heartbeat("scout", { activity: "busy", task_title: "Map the valley" });
  await expect(card).toContainText("Busy");
  await expect(card).toContainText("Map the valley");
  await expect(dashboard.statusCount("Busy")).toHaveText("Busy 1");
  await expect(dashboard.statusCount("Online")).toHaveText("Online 0");

  await server.remove("scout");
  await expect(page.getByRole("heading", { name: "No agents yet" })).toBeVisible();
});

test("the roster follows agents that write to the board, and are archived", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open();
  await expect(page.getByRole("heading", { name: "No agents yet" })).toBeVisible();
  const write = (path: string, body?: object) =>
    server.call<{ id: string }>("POST", `/v1/${path}?agent=scribe`, body);
  const { id } = await write("tasks", { title: "Copy the scrolls" });
  await write(`tasks/${id}/claim`);
  await write(`tasks/${id}/findings`, { summary: "One is torn" });
  await write("notes", { title: "Scrolls", content: "Handle with care." });
  await write(`tasks/${id}/complete`);
  await dashboard.card("scribe").click();
  await expect(page.getByText("it used the board")).toBeVisible();

  await server.call("POST", "/v1/agents/scribe/archive");
  await expect(page.getByRole("heading", { name: "No agents yet" })).toBeVisible();
  await write(`tasks/${id}/reopen`);
  await expect(dashboard.card("scribe")).toContainText("Online");
});

test("ages follow quiet heartbeats, whatever the browser's clock says", async ({
  page,
  server,
  dashboard,
}) => {
  await page.clock.setSystemTime(new Date("2001-01-01T00:00:00Z"));
  await server.register({ id: "quiet" });
  await server.register({ id: "steady" });
  await dashboard.open();

  const age = async (id: string) => {
    const seconds = /(\d+)s ago$/.exec(await dashboard.card(id).innerText())?.[1];
    return Number(seconds ?? 0);
  };
  await expect.poll(() => age("steady")).toBeGreaterThanOrEqual(4);
  await server.heartbeat("steady");
  await expect
    .poll(async () => (await age("quiet")) - (await age("steady")))
    .toBeGreaterThanOrEqual(3);
});

test("ids that are awkward in a URL or an object are ordinary agents", async ({
  server,
  dashboard,
}) => {
  const ids = ["__proto__", "a/b", "Johnny 5", "x?y#z&%41"];
  for (const id of ids) await server.register({ id, name: `Agent ${id}` });
  await dashboard.open();

  for (const id of ids) {
    await dashboard.card(`Agent ${id}`).click();
    await expect(dashboard.fact("Id")).toHaveText(id);
  }
});

test.describe("with a short timeout", () => {
  test.use({ flags: "--heartbeat-timeout-ms 2000" });

  test("a silent agent goes offline, and a heartbeat brings it back", async ({
    server,
    dashboard,
  }) => {
    await dashboard.open();
    await server.register({ id: "scout" });
    await expect(dashboard.card("scout")).toContainText("Offline");
    await dashboard.card("scout").click();
    await expect(dashboard.fact("State")).toHaveText("Lapsed: its heartbeats stopped");

    await expect(async () => {
      await server.heartbeat("scout", { activity: "idle" });
      await expect(dashboard.card("scout")).toContainText("Idle", { timeout: 1000 });
    }).toPass();
  });
});

test.describe("with a fleet folder", () => {
  test.use({ fleet: SMALL_FLEET });

  test("live agents come first, then names in order", async ({ server, dashboard }) => {
    await server.register({ id: "z", name: "Worker 10" });
    await dashboard.open();
    await server.register({ id: "zz", name: "worker 9" });
    await expect(dashboard.names).toHaveText(["worker 9", "Worker 10", "Buyer", "Chief"]);
    await expect(dashboard.card("Chief")).toContainText("Unseen");
    await expect(dashboard.card("Chief")).toContainText("Never seen");

    await server.heartbeat("chief");
    await server.register({ id: "z", name: "Aardvark" });
    await expect(dashboard.names).toHaveText(["Aardvark", "Chief", "worker 9", "Buyer"]);
  });

  test("a bad file is shown with its line until it is mended", async ({
    page,
    server,
    dashboard,
  }) => {
    await dashboard.open();
    const banner = page.getByRole("group", { name: "Problems in agent files" });

    server.writeFleetFile("broken.json", BROKEN_CARD);
    await expect(banner).toContainText("1 error");
    await expect(banner.getByText("broken.json:3")).toBeVisible();

    server.writeFleetFile("broken.json", { id: "broken", name: "Mended" });
    await expect(banner).toHaveCount(0);
    await expect(dashboard.names).toHaveText(["Buyer", "Chief", "Mended"]);
  });
});
