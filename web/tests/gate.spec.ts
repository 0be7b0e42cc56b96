import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

test.describe("with a fleet folder", () => {
  test.use({ fleet: SMALL_FLEET });

  test("a frozen agent is marked until it is resumed", async ({ server, dashboard }) => {
    await dashboard.open();
    const target = { scope: "agent", target: "buyer" };

    // The roster has no use for an approval's event, and must read on past it.
    await server.call("POST", "/v1/messages", { from: "buyer", subtype: "order", amount_usd: 900 });
    await server.call("POST", "/v1/switches", target);
    await expect(dashboard.card("Buyer")).toContainText("Frozen");
    await expect(dashboard.card("Chief")).not.toContainText("Frozen");

    await server.call("POST", "/v1/switches/resume", target);
    await expect(dashboard.card("Buyer")).not.toContainText("Frozen");
  });
});

test.describe("with a short timeout", () => {
  test.use({ flags: "--heartbeat-timeout-ms 200" });

  test("L6: a mass silence raises an alert while it lasts", async ({ page, server, dashboard }) => {
    await dashboard.open();
    for (const id of ["otter", "heron"]) await server.register({ id });
    const alert = page.getByRole("alert");
    await expect(alert).toContainText("2 of 2 agents have fallen silent at once");

    await server.remove("otter");
    await expect(alert).toHaveCount(0);
  });
});

test.describe("with a rule on capabilities", () => {
  const policy = '[[acts]]\nmatch = ["deploy.*"]\nrisk = "low"\ncapabilities = ["deploy"]';
  test.use({ fleet: { ...SMALL_FLEET, "policy.toml": policy } });

  test("a flagged act is marked in the audit log, and can be filtered for", async ({
    page,
    server,
    dashboard,
  }) => {
    for (const subtype of ["deploy.shop", "greeting"]) {
      await server.call("POST", "/v1/messages", { from: "buyer", subtype });
    }
    await dashboard.open("/audit-log?kind=message");
    await expect(dashboard.table("Entries")).toHaveCount(2);
    await page.getByLabel("Flag", { exact: true }).selectOption("flagged");
    await expect(dashboard.table("Entries")).toHaveText([/Flagged deploy\.shop/]);
    const exported = page.getByRole("link", { name: "Export", exact: true });
    await expect(exported).toHaveAttribute("href", /flagged=true/);
  });
});
