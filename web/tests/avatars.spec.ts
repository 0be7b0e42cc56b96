import { svg } from "./support/agentFiles";
import { expectDrawn } from "./support/dashboard";
import { expect, test } from "./support/fixtures";

test.use({
  fleet: {
    "painter.json": { id: "painter", avatar: "painter.svg" },
    "painter.svg": svg('<circle r="4" fill="red"/>'),
  },
});

test("an agent without an image gets an emblem, whatever its id", async ({ server, dashboard }) => {
  await server.register({ id: "a/b?c#d" });
  await dashboard.open();
  await expectDrawn(dashboard.card("a/b?c#d").locator("img"));
});

test("an agent's own image is shown, and follows its file", async ({ page, server, dashboard }) => {
  await dashboard.open("/agents?agent=painter");
  const onCard = dashboard.card("painter").locator("img");
  await expectDrawn(onCard);
  await expectDrawn(dashboard.panel.locator("img"));
  const before = await onCard.getAttribute("src");

  const fetched = page.waitForResponse(/\/painter\/avatar/);
  server.writeFleetFile("painter.svg", svg('<circle r="4" fill="blue"/>'));
  expect(await (await fetched).text()).toContain("blue");
  expect(await onCard.getAttribute("src")).not.toBe(before);
});
