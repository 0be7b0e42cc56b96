import type { Request } from "@playwright/test";

import { BROKEN_CARD, SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

const buyer = { ...SMALL_FLEET["buyer.json"], budget: { usdPerDay: 100 } };
test.use({ fleet: { ...SMALL_FLEET, "buyer.json": buyer } });

test("the overview gathers what needs a person, and leads to it", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/");
  await expect(page.getByText("Nothing needs a person now.")).toBeVisible();

  await server.call("POST", "/v1/spend", { agent: "buyer", amount_usd: 90 });
  await server.call("POST", "/v1/messages", {
    from: "buyer",
    subtype: "order",
    action: "new-supplier",
  });
  server.writeFleetFile("broken.json", BROKEN_CARD);
  await expect(page.getByRole("list", { name: "Approvals" })).toContainText("Buyer asks");
  await expect(page.getByRole("list", { name: "Bad files" })).toContainText("broken.json:3");

  await page.getByRole("link", { name: "has used $90.00 of $100.00 a day" }).click();
  await expect(dashboard.table("Limits")).toContainText(["90%"]);
  await dashboard.showView("By team");
  await expect(dashboard.table("Usage by team")).toContainText(["supplies"]);
});

test("a message shows its route, or the check that denied it", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/message-log");
  await server.call("POST", "/v1/messages", { from: "buyer", subtype: "escalation.stock" });
  const forbidden = { from: "buyer", subtype: "raise", modifies: ["payroll"] };
  await expect(server.call("POST", "/v1/messages", forbidden)).rejects.toThrow("403");

  await page.getByRole("link", { name: "escalation.stock" }).click();
  const route = page.getByRole("region", { name: "Route" });
  await expect(route).toContainText("its subtype matches escalation.*");
  await expect(route).toContainText("the sender’s manager");

  await page.getByLabel("Outcome").selectOption("denied");
  await expect(dashboard.table("Messages")).toHaveCount(1);
  await page.getByRole("link", { name: "raise" }).click();
  await expect(page.getByRole("region", { name: "The gate’s checks" })).toContainText(
    /Deny.*payroll/,
  );
  await page.keyboard.press("Escape");
  await expect(page.getByRole("link", { name: "raise" })).toBeFocused();

  await test.step("leaving the page ends the request that it waits for", async () => {
    const held = new Promise<Request>((resolve) => {
      void page.route("**/v1/audit?*", (route) => resolve(route.request()));
    });
    const request = await held;
    await page.getByRole("link", { name: "Credentials" }).click();
    await expect.poll(() => request.failure()?.errorText).toBe("net::ERR_ABORTED");
  });
});

test("a subtree is stopped, the fleet only on the exact words, and the audit log has it", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/switches");
  await dashboard.button("Set a switch").click();
  await page.getByLabel("What to stop").selectOption("subtree");
  await dashboard.submit("Stop", { "Its id or name": "nobody", Reason: "Stocktaking" });
  await expect(page.getByRole("alert")).toContainText("nobody");
  await dashboard.submit("Stop", { "Its id or name": "chief" });
  await expect(dashboard.table("Stop switches")).toContainText([
    "chief, with all below itStocktaking",
  ]);
  expect(await server.call("GET", "/v1/agents/buyer")).toMatchObject({ standing: "frozen" });
  await dashboard.button("Resume").click();
  await expect(dashboard.table("Stop switches")).toHaveCount(0);

  await dashboard.button("Stop the fleet").click();
  const words = "Type “stop the fleet”";
  await dashboard.submit("Stop every agent", { Reason: "Prices are wrong", [words]: "stop" });
  await expect(page.getByRole("alert")).toContainText("stop the fleet");
  await dashboard.submit("Stop every agent", { [words]: "stop the fleet" });
  await expect(dashboard.table("Stop switches")).toContainText(["Prices are wrong"]);
  await dashboard.button("Resume").click();
  await expect(page.getByRole("heading", { name: "Nothing is stopped" })).toBeVisible();

  await page.getByRole("link", { name: "Audit log" }).click();
  await page.getByLabel("Kind").selectOption("switch");
  await expect(dashboard.table("Entries")).toContainText(["switch.lifted", "switch.set"]);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export", exact: true }).click();
  expect(await (await download).failure()).toBeNull();
  await dashboard.button("Verify the chain").click();
  await expect(dashboard.dialog).toContainText("The chain is whole");
});

test("a key is shown once, works, and is revoked", async ({ server, dashboard }) => {
  await dashboard.open("/keys?name=auditor");
  await dashboard.button("New key").click();
  await dashboard.submit("Create", { Name: "auditor" });
  const key = await dashboard.dialog.locator(".copyable code").innerText();
  await dashboard.submit("Done");
  const session = () => server.call("GET", "/v1/session", undefined, key);
  expect(await session()).toMatchObject({ name: "auditor", role: "viewer" });

  await dashboard.button("Revoke").click();
  await dashboard.submit("Revoke");
  await expect(dashboard.table("Keys")).toHaveCount(0);
  await expect(session()).rejects.toThrow("401");
});

test("a credential is stored, replaced and deleted", async ({ page, server, dashboard }) => {
  await dashboard.open("/credentials");
  await dashboard.button("New credential").click();
  await dashboard.submit("Store", { Name: "shop", Secret: "hush-hush" });
  await dashboard.button("Replace").click();
  await dashboard.submit("Replace", { token: "quieter" });
  await expect(dashboard.dialog).toHaveCount(0);
  const log = await server.call<{ items: unknown[] }>("GET", "/v1/audit?kind=credential.set");
  expect(log.items).toHaveLength(2);

  await dashboard.button("Delete").click();
  await dashboard.submit("Delete");
  await expect(page.getByRole("heading", { name: "No credentials" })).toBeVisible();
});

test("a secret's field named team is not taken for its team", async ({ server, dashboard }) => {
  await server.call("POST", "/v1/credentials", { name: "chat", fields: { team: "hush" } });
  await dashboard.open("/credentials");
  await dashboard.button("Replace").click();
  await dashboard.submit("Replace", { team: "quieter" });
  await expect(dashboard.dialog).toHaveCount(0);
  const log = await server.call<{ items: unknown[] }>("GET", "/v1/audit?kind=credential.set");
  expect(log.items).toHaveLength(2);
});
