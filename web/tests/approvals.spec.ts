import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";
import type { Server } from "./support/server";

test.use({ fleet: SMALL_FLEET, viewport: { width: 390, height: 844 } });

function order(server: Server) {
  const payload = { item: "<img src=x onerror=alert(1)>" };
  const message = { from: "buyer", to: "chief", subtype: "order", amount_usd: 900, payload };
  return server.call<{ approval: number }>("POST", "/v1/messages", message);
}

test("on a phone, an approval arrives, is read and is approved in one step", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/approvals");
  await expect(page.getByText("fleetbook send --as AGENT")).toBeVisible();

  await order(server);
  const card = page.getByRole("article");
  await expect(card).toContainText("Buyer asks to send order for $900");
  await expect(card).toContainText("$900 is above the ceiling of $250.50");
  await expect(card).toContainText('"item": "<img src=x onerror=alert(1)>"');

  await dashboard.button("Approve").click();
  await expect(card).toHaveCount(0);
  await page.goto(`${server.origin}/agents/chief?view=inbox`);
  await expect(dashboard.table("Inbox")).toContainText(["order"]);
});

test("a decision that fails says why, and keeps its reason", async ({
  page,
  server,
  dashboard,
}) => {
  await order(server);
  await dashboard.open("/approvals");
  await page.route("**/decision", (route) => route.abort(), { times: 1 });
  await page.getByLabel("Reason").fill("Too dear");
  await dashboard.button("Refuse").click();
  await expect(page.getByRole("alert")).toHaveText("The server did not answer.");

  await dashboard.button("Refuse").click();
  await expect(page.getByRole("article")).toHaveCount(0);
  await dashboard.showView("Refused");
  await expect(page.getByRole("article")).toContainText("Too dear");
});

test("an approved act that the gate then denies is shown as denied", async ({
  page,
  server,
  dashboard,
}) => {
  await order(server);
  await dashboard.open("/approvals");
  await server.call("POST", "/v1/switches", { scope: "agent", target: "buyer" });
  await dashboard.button("Approve").click();
  await expect(page.getByRole("article")).toContainText("Denied");
});

test("a viewer reads an approval, and cannot decide it", async ({ page, server, dashboard }) => {
  const { approval } = await order(server);
  await dashboard.openAs("viewer", `/approvals?approval=${approval}`);
  await expect(page.getByRole("article")).toContainText("Pending");
  await expect(dashboard.button("Approve")).toHaveCount(0);
});
