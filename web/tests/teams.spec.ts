import type { Page } from "@playwright/test";

import { expectAccessibleIn } from "./support/accessible";
import { expect, test } from "./support/fixtures";
import { GOVERNED_FLEET, TWO_LOOKS } from "./support/governed";

test.use({ fleet: GOVERNED_FLEET });

const ORDER = { from: "buyer", subtype: "order", amount_usd: 900, payload: "For ada@example.com" };

/** The requests that the server refuses from now on, but for those made before signing in. */
function refusalsOf(page: Page): string[] {
  const refusals: string[] = [];
  page.on("response", (response) => {
    if (response.status() >= 400 && response.status() !== 401) refusals.push(response.url());
  });
  return refusals;
}

/** Follows each link of a navigation, and waits for what it leads to. */
async function visitAll(page: Page, navigation: string, inEach?: () => Promise<void>) {
  for (const link of await page
    .getByRole("navigation", { name: navigation })
    .getByRole("link")
    .all()) {
    await link.click();
    await expect(link).toHaveAttribute("aria-current", /page|true/);
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    await expect(page.getByText(/^Loading/)).toHaveCount(0);
    await inEach?.();
  }
}

test("a team's operator is offered only what works, and what it makes is the team's", async ({
  page,
  server,
  dashboard,
}) => {
  const refusals = refusalsOf(page);
  await server.call("POST", "/v1/switches", { scope: "agent", target: "buyer" });
  await dashboard.openAs("operator", "/agents/buyer", ["supplies"]);
  await expect(page.getByRole("banner")).toContainText("operator of supplies");
  await expect(page.getByRole("link", { name: "See what stops it" })).toBeVisible();
  await expect(page.getByRole("link", { name: /Flows|Missions/ })).toHaveCount(0);
  await visitAll(page, "Views");
  await visitAll(page, "Pages", () => visitAll(page, "Views"));

  await dashboard.button("New credential").click();
  await dashboard.submit("Store", { Name: "shop", Secret: "hush" });
  await expect(dashboard.table("Credentials")).toContainText(["supplies"]);

  await page.getByRole("link", { name: "Stop switches" }).click();
  await expect(dashboard.table("Stop switches")).toContainText(["Fleet only"]);
  await expect(dashboard.button("Stop the fleet")).toHaveCount(0);
  await dashboard.button("Set a switch").click();
  await expect(dashboard.dialog.getByRole("option")).toHaveCount(2);
  await page.getByLabel("What to stop").selectOption("team");
  await dashboard.submit("Stop", { "Its id or name": "supplies" });
  await dashboard.button("Resume").click();
  await expect(dashboard.table("Stop switches")).toHaveCount(1);
  expect(refusals).toEqual([]);
});

test("an approver lands on the approvals, is told of redaction, and decides", async ({
  page,
  server,
  dashboard,
}) => {
  const refusals = refusalsOf(page);
  await server.call("POST", "/v1/messages", ORDER);
  await dashboard.openAs("approver", "/", ["supplies"]);
  const card = page.getByRole("article");
  await expect(card).toContainText("For [REDACTED email]");
  await expect(card).toContainText("is hidden from your role");
  await expectAccessibleIn(page, TWO_LOOKS);

  await page.getByRole("link", { name: "See the checks" }).click();
  await expect(page.getByRole("region", { name: "The gate’s checks" })).toContainText("$900");
  await dashboard.button("Approve").click();
  await expect(card).toHaveCount(0);
  await visitAll(page, "Pages");
  expect(refusals).toEqual([]);
});

test("an operator gives keys and credentials to teams, and enrols an agent", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/keys?name=night");
  await dashboard.button("New key").click();
  await dashboard.dialog.getByLabel("Role").selectOption("approver");
  await dashboard.dialog.getByLabel("Lasts").selectOption("A week");
  await dashboard.submit("Create", { Name: "night", Teams: "supplies, ofice" });
  await expect(page.getByRole("alert")).toContainText("ofice");
  await expectAccessibleIn(page, TWO_LOOKS);
  await dashboard.submit("Create", { Teams: "supplies, office" });
  await dashboard.submit("Done");
  await expect(dashboard.table("Keys")).toContainText([/Approver.*office.*in [67]d/]);

  await dashboard.button("Enrol an agent").click();
  await dashboard.submit("Make a token", { Agent: "buyer" });
  const command = await dashboard.dialog.locator(".copyable code").innerText();
  const token = /^fleetbook key enrol (\S+)/.exec(command)?.[1];
  expect(await server.call("POST", "/v1/enrol", { token })).toMatchObject({
    key: { agent: { id: "buyer" } },
  });
  await dashboard.submit("Done");

  await page.getByRole("link", { name: "Credentials" }).click();
  await dashboard.button("New credential").click();
  await dashboard.submit("Store", { Name: "shop", Secret: "hush", Team: "office" });
  await dashboard.button("Replace").click();
  await dashboard.submit("Replace", { token: "quieter" });
  await expect(dashboard.dialog).toHaveCount(0);
  expect(await server.call("GET", "/v1/credentials/shop")).toMatchObject({ team: "office" });
});
