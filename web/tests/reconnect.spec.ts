import type { Page } from "@playwright/test";

import { expect, test } from "./support/fixtures";

test("a restart is shown, and what happened meanwhile arrives", async ({
  page,
  server,
  dashboard,
}) => {
  for (const id of ["leaver", "sleeper", "worker"]) await server.register({ id });
  await dashboard.open();

  // Held off, the browser cannot hear of the changes below as they happen.
  await page.route("**/v1/**", (route) => route.abort());
  await server.stop();
  await expect(page.getByRole("alert")).toContainText("Connection lost");
  await expect(dashboard.names).toHaveText(["leaver", "sleeper", "worker"]);

  await server.start();
  await server.remove("leaver");
  await server.register({ id: "newcomer" });
  await server.heartbeat("worker", { activity: "busy" });
  const listings = recordListings(page);
  await page.unrouteAll();

  await expect(dashboard.names).toHaveText(["newcomer", "sleeper", "worker"]);
  await expect(dashboard.card("sleeper")).toContainText("Unconfirmed");
  await expect(dashboard.card("worker")).toContainText("Busy");
  await expect(dashboard.connection).toHaveText("Live");
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect(listings, "the stream resumed from its cursor").toEqual([]);
});

test("a hidden tab lets go of its connection, and catches up", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open();
  const streamClosed = page.waitForEvent("requestfailed", (request) =>
    request.url().includes("/v1/events"),
  );
  await setHidden(page, true);
  await streamClosed;

  await server.register({ id: "newcomer" });
  await setHidden(page, false);
  await expect(dashboard.names).toHaveText(["newcomer"]);
});

test.describe("as a guest, whose access outlives the data", () => {
  test.use({ flags: "--guests" });

  test("a cursor that the server does not know leads to a new listing", async ({
    page,
    server,
    dashboard,
  }) => {
    await server.register({ id: "before" });
    await page.goto(server.origin);
    await expect(dashboard.names).toHaveText(["before"]);

    await server.stop();
    await server.start("other-data");
    await server.register({ id: "after" });
    await expect(dashboard.names).toHaveText(["after"]);
    await expect(dashboard.connection).toHaveText("Live");
  });
});

test("a stream that ends in list_again leads to a new listing", async ({
  page,
  server,
  dashboard,
}) => {
  // The server says this only to a reader that falls behind its whole log, so it is staged here.
  await page.route(
    "**/v1/events?*",
    (route) =>
      route.fulfill({ contentType: "text/event-stream", body: "event: list_again\ndata: {}\n\n" }),
    { times: 1 },
  );
  const listings = recordListings(page);
  await dashboard.open();
  await server.register({ id: "newcomer" });
  await expect(dashboard.names).toHaveText(["newcomer"]);
  expect(listings).toHaveLength(2);
});

test("a page that cannot reach the API says so, and keeps trying", async ({
  page,
  server,
  dashboard,
}) => {
  await page.route("**/v1/**", (route) => route.abort());
  await page.goto(server.origin);
  await expect(page.getByRole("heading", { name: "Cannot reach Fleetbook" })).toBeVisible();
  await page.unrouteAll();
  await expect(dashboard.signInHeading).toBeVisible();
});

function recordListings(page: Page): string[] {
  const listings: string[] = [];
  page.on("request", (request) => {
    if (new URL(request.url()).pathname === "/v1/agents") listings.push(request.url());
  });
  return listings;
}

// A headless browser has no way to put a tab in the background.
async function setHidden(page: Page, hidden: boolean): Promise<void> {
  await page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);
}
