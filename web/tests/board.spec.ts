import { expect, test } from "./support/fixtures";

test("a task moves across the board and frees another, which is cancelled and reopened", async ({
  page,
  server,
  dashboard,
}) => {
  const lane = (name: string) => page.getByRole("region", { name }).getByRole("link");
  await dashboard.open("/board");
  await dashboard.button("New task").click();
  await dashboard.submit("Create", { Title: "Mine the ore" });
  await expect(lane("Ready")).toContainText(["Mine the ore"]);

  const { items } = await server.call<{ items: [{ id: string }] }>("GET", "/v1/tasks");
  const [{ id }] = items;
  await server.call("POST", "/v1/tasks", { title: "Smelt it", depends_on: [id] });
  await server.call("POST", `/v1/tasks/${id}/claim?agent=miner`);
  await server.call("POST", `/v1/tasks/${id}/findings?agent=miner`, { summary: "It is deep" });
  await expect(lane("Blocked")).toContainText(["Waits for 1 task"]);
  await expect(lane("Claimed")).toContainText(["miner"]);

  await lane("Claimed").click();
  await expect(page.getByRole("region", { name: "Dependencies" })).toContainText("BlocksSmelt it");
  await dashboard.button("Complete").click();
  await dashboard.submit("Complete", { Outcome: "Ten tons" });
  await expect(lane("Completed")).toContainText(["Mine the ore"]);
  await expect(lane("Ready")).toContainText(["Smelt it"]);

  await lane("Ready").click();
  await dashboard.button("Cancel task").click();
  await dashboard.submit("Cancel task", { Reason: "The furnace is cold" });
  await expect(lane("Cancelled")).toContainText(["Smelt it"]);
  await expect(page.getByRole("complementary")).toContainText("OutcomeThe furnace is cold");
  await dashboard.button("Reopen").click();
  await expect(lane("Ready")).toContainText(["Smelt it"]);
  await expect(lane("Cancelled")).toHaveCount(0);
  await expect(page.getByRole("complementary")).not.toContainText("Outcome");

  await dashboard.showView("Findings");
  await expect(page.getByRole("list", { name: "Findings" })).toContainText("It is deep");
  await dashboard.showView("Notes");
  await server.call("POST", "/v1/notes?agent=miner", { title: "Shafts", content: "<b>Duck.</b>" });
  await page.getByRole("link", { name: "Shafts" }).click();
  await expect(page.getByRole("complementary")).toContainText("<b>Duck.</b>");
});
