import { readFileSync } from "node:fs";

import { expectAccessibleIn } from "./support/accessible";
import { BROKEN_CARD } from "./support/cards";
import { expect, test } from "./support/fixtures";
import { GOVERNED_FLEET, TWO_LOOKS } from "./support/governed";
import { ScriptedModel } from "./support/model";

test.use({ fleet: GOVERNED_FLEET, flags: "--no-reload" });

const model = new ScriptedModel();
test.afterEach(() => model.stop());

test("an agent is contained, and a tripped breaker reaches the overview", async ({
  page,
  server,
  dashboard,
}) => {
  for (let count = 0; count < 51; count++) {
    await server.call("POST", "/v1/messages", { from: "buyer", to: "chief", subtype: "order" });
  }
  await dashboard.open("/agents/buyer");
  await dashboard.button("Contain").click();
  await dashboard.submit("Contain", { Reason: "It orders too much" });
  await expect(dashboard.table("Reached")).toContainText(["Chief51"]);
  await expect(dashboard.table("Effects")).toHaveCount(50);
  await dashboard.button("Show more").click();
  await expect(dashboard.table("Effects")).toHaveCount(51);
  await page.getByLabel("Since").fill("2999-01-01T00:00");
  await dashboard.button("Show").click();
  await expect(page.getByText("It has done nothing in this time")).toBeVisible();

  await page.getByRole("link", { name: "Stop switches" }).click();
  await expect(dashboard.table("Stop switches")).toContainText(["Contained It orders too much"]);
  await page.getByRole("link", { name: "Blast radius" }).click();
  await expect(dashboard.table("Effects")).toHaveCount(50);

  for (let count = 0; count < 3; count++) {
    await server.call("POST", "/v1/messages", { from: "chief", subtype: "report.daily" });
  }
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("link", { name: "Chief is frozen, since breaker 1 tripped" }).click();
  await expect(dashboard.table("Effects")).toHaveCount(3);
  await expectAccessibleIn(page, TWO_LOOKS);
  await page.goto(`${server.origin}/switches?view=breakers`);
  await expect(dashboard.table("Breakers")).toContainText(["chief2 of the same act in 1h"]);
});

test("a change is planned and applied, and reach and unused permissions are listed", async ({
  page,
  server,
  dashboard,
}) => {
  await server.call("POST", "/v1/messages", { from: "buyer", subtype: "order", amount_usd: 900 });
  const buyer = GOVERNED_FLEET["buyer.json"];
  const richer = {
    ...buyer,
    authority: { ...buyer.authority, maxAutonomousDollars: 1000 },
    // Only an agent that can be called passes its tools on.
    endpoints: { chat: `${await model.start()}/chat/completions` },
  };
  const summary = page.getByRole("status", { name: "Summary" });
  await dashboard.open("/agents");
  await page.getByRole("link", { name: "Plan" }).click();

  await test.step("a picked folder, without the files that a server passes over", async () => {
    const passed = ["node_modules/a.json", ".cache/a.json", "dist/a.json", "drafts/a.json"];
    for (const [name, content] of Object.entries({
      ...GOVERNED_FLEET,
      ...Object.fromEntries(passed.map((name) => [name, BROKEN_CARD])),
      ".gitignore": "drafts/\n",
      "agents/build/broken.json": BROKEN_CARD,
    })) {
      server.writeFile(`next/${name}`, content);
    }
    const chooser = page.waitForEvent("filechooser");
    await dashboard.button("Plan another folder").click();
    await (await chooser).setFiles(server.pathOf("next"));
    await expect(summary).toContainText("The files have 1 error");
    await expect(page.getByRole("region", { name: "Errors" })).toContainText(
      "agents/build/broken.json:3",
    );
    await expect(dashboard.button("Apply")).toHaveCount(0);
  });

  server.writeFleetFile("buyer.json", richer);
  await dashboard.button("Plan the server’s folder").click();
  await expect(summary).toContainText("Someone would gain");
  await expect(page.getByRole("region", { name: "Gains", exact: true })).toContainText("Buyer");
  const acts = page.getByRole("region", { name: "Recorded acts" });
  await expect(acts).toContainText("→ allowed");
  await acts.getByRole("link", { name: "entry" }).click();
  await expect(page.getByRole("region", { name: "The gate’s checks" })).toContainText("$900");
  await page.keyboard.press("Escape");
  await expectAccessibleIn(page, TWO_LOOKS);
  await dashboard.button("Apply").click();
  await dashboard.submit("Apply");
  await expect(page.getByText("The folder is applied")).toBeVisible();
  await dashboard.button("Plan the server’s folder").click();
  await expect(summary).toContainText("Nothing would change.");

  await dashboard.showView("Reach");
  await page.getByLabel("Name").fill("shop.order");
  await expect(dashboard.table("Reach")).toContainText(["BuyerIts own card", "ChiefBuyer"]);
  await expectAccessibleIn(page, TWO_LOOKS);

  await dashboard.showView("Unused");
  await dashboard.button("Find unused").click();
  await expect(dashboard.table("Unused permissions")).toContainText(["shop.order"]);
  await expectAccessibleIn(page, TWO_LOOKS);
});

test("redaction is tried, and hides nothing from an operator who asks", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/agents");
  await server.heartbeat("buyer", { activity: "busy", task_title: "Write to ada@example.com" });
  await expect(dashboard.card("Buyer")).toContainText("Write to ada@example.com");

  await server.call("POST", "/v1/switches", {
    scope: "agent",
    target: "buyer",
    reason: "EMP-123456",
  });
  await page.getByRole("link", { name: "Audit log" }).click();
  for (const [name, text] of Object.entries({
    Export: "[REDACTED employee]",
    "Export exact": "EMP-123456",
  })) {
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name, exact: true }).click();
    expect(readFileSync(await (await download).path(), "utf8")).toContain(text);
  }

  await dashboard.showView("Redaction");
  await expect(page.getByRole("region", { name: "What is sought" })).toContainText("EMP-");
  await page.getByLabel("Text").fill("<b>EMP-123456</b> is ada@example.com");
  await dashboard.button("Redact").click();
  await expect(page.getByRole("status", { name: "Result" })).toContainText(
    "<b>[REDACTED employee]</b> is [REDACTED email]",
  );
  await expectAccessibleIn(page, TWO_LOOKS);
});
