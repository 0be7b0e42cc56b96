import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";
import { hold, ScriptedModel } from "./support/model";

test.use({ fleet: SMALL_FLEET });

test("an agent is registered after a failed test, tried, and its calls replayed and cancelled", async ({
  page,
  server,
  dashboard,
}) => {
  const [agent, gone] = [new ScriptedModel(), new ScriptedModel()];
  const [url, deadUrl] = await Promise.all([agent.start(), gone.start()]);
  gone.stop();
  agent.script(["Green tea."], ["Black tea."]);
  try {
    await dashboard.open("/agents?new=agent");
    await dashboard.submit("Register and test", { Address: deadUrl, Id: "buyer", Name: "Taster" });
    await expect(page.getByRole("alert")).toContainText("has a card already");
    await dashboard.submit("Register and test", { Id: "tea/taster", Owner: "The tea room" });
    await expect(page.getByRole("alert")).toContainText(
      "Taster is registered, but failed the test",
    );
    await dashboard.submit("Save and test again", { Address: `${url}/chat/completions` });
    await page.getByRole("link", { name: "Open its page" }).click();
    await expect(page.getByText("The tea room").first()).toBeVisible();

    await dashboard.showView("Try it");
    await page.getByRole("textbox", { name: "Message" }).fill("Which tea?");
    await dashboard.button("Send").click();
    await expect(page.getByRole("log")).toContainText("Green tea.Finished");

    await page.getByRole("link", { name: "Open the call" }).click();
    await dashboard.button("Replay").click();
    await dashboard.submit("Replay");
    const comparison = page.getByRole("region", { name: "Compared with the original" });
    await expect(comparison).toContainText("-Green tea.");
    await expect(comparison).toContainText("+Black tea.");

    await dashboard.open();
    await expect(dashboard.card("Taster")).toContainText("Runtime: HTTP");
    await expect(dashboard.card("Taster")).toContainText("Calls today: 2");
    await dashboard.open("/calls?agent=tea%2Ftaster");
    await expect(dashboard.table("Calls")).toHaveCount(2);
    await page.getByLabel("State").selectOption("failed");
    await expect(page.getByRole("heading", { name: "No calls" })).toBeVisible();

    agent.script([hold().held]);
    const endless = { to: "tea/taster", text: "And now?", wait: false };
    const { id } = await server.call<{ id: string }>("POST", "/v1/calls", endless);
    await page.goto(`${server.origin}/calls/${id}`);
    await dashboard.button("Cancel the call").click();
    await expect(page.getByRole("main").locator("header").first()).toContainText("Cancelled");
    await expect(dashboard.button("Replay")).toBeVisible();
  } finally {
    agent.stop();
  }
});

test("an A2A agent is registered from its card", async ({ page, dashboard }) => {
  const agent = createServer((request, response) => {
    const url = `http://${request.headers.host ?? ""}/rpc`;
    const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
    const card = {
      name: "Porter",
      description: "Carries crates.",
      version: "1",
      skills: [],
      supportedInterfaces,
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(card));
  });
  await once(agent.listen(0, "127.0.0.1"), "listening");
  try {
    await dashboard.open("/agents?new=agent");
    await page.getByLabel("Protocol").selectOption("a2a");
    const { port } = agent.address() as AddressInfo;
    await dashboard.submit("Register and test", { Address: `http://127.0.0.1:${port}` });
    await expect(dashboard.dialog).toContainText("Porter answered");
    await dashboard.submit("Done");
    await expect(dashboard.card("Porter")).toContainText("Runtime: A2A");
  } finally {
    agent.closeAllConnections();
    agent.close();
  }
});

test("an operator rotates an agent's key, and stops and restores it", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open("/agents/buyer");
  const header = page.getByRole("main").locator("header").first();

  await dashboard.button("Rotate key").click();
  await dashboard.submit("Rotate");
  const key = await dashboard.dialog.locator(".copyable code").innerText();
  await dashboard.submit("Done");
  await server.heartbeat("buyer", {}, key);
  await expect(page.getByRole("list", { name: "Changes of presence" })).toContainText(
    "Alive: it sent a heartbeat",
  );

  const stops = [
    ["Freeze", "Frozen", "Resume"],
    ["Disable", "Disabled", "Enable"],
  ] as const;
  for (const [stop, standing, restore] of stops) {
    await dashboard.button(stop).click();
    await dashboard.submit(stop);
    await expect(header).toContainText(standing);
    await dashboard.button(restore).click();
    await expect(header).not.toContainText(standing);
  }

  await server.register({ id: "scout" });
  await page.goto(`${server.origin}/agents/scout`);
  await dashboard.button("Archive").click();
  await dashboard.submit("Archive");
  await expect(header).toContainText("Archived");
});
