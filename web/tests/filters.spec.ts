import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

test.use({ fleet: SMALL_FLEET });

test.beforeEach(async ({ server }) => {
  await server.register({ id: "coder", name: "Coder", capabilities: ["C++", "review"] });
  await server.register({ id: "editor", name: "Editor", capabilities: ["review"] });
  await server.heartbeat("editor", { activity: "busy", task_title: "Trim the Preface" });
});

test("each filter narrows the roster and has its own address", async ({
  page,
  server,
  dashboard,
}) => {
  const choose = (facet: string, value: string) => page.getByLabel(facet).selectOption(value);
  const cases = [
    { query: "q=preface+ED", names: ["Editor"], act: () => dashboard.search.fill("preface ED") },
    {
      query: "status=unseen",
      names: ["Buyer", "Chief"],
      act: () => dashboard.statusCount("Unseen").click(),
    },
    { query: "capability=C%2B%2B", names: ["Coder"], act: () => choose("Capability", "C++") },
    { query: "role=orchestrator", names: ["Chief"], act: () => choose("Role", "orchestrator") },
    { query: "team=supplies", names: ["Buyer"], act: () => choose("Team", "supplies") },
  ];
  await dashboard.open();

  for (const { query, names, act } of cases) {
    await act();
    await expect(dashboard.names).toHaveText(names);
    await expect(page).toHaveURL(`${server.origin}/agents?${query}`);

    await page.reload();
    await expect(dashboard.names).toHaveText(names);
    await page.getByRole("button", { name: "Clear filters" }).click();
    await expect(dashboard.cards).toHaveCount(4);
  }
});

test("filters combine, stay live, and undo with Back", async ({ page, server, dashboard }) => {
  await dashboard.open("/agents?capability=review");
  await expect(dashboard.statusCount("All agents")).toHaveText("All agents 2");

  await dashboard.statusCount("Busy").click();
  await expect(dashboard.names).toHaveText(["Editor"]);
  await expect(page.getByText("1 of 4 agents")).toBeVisible();

  await server.heartbeat("editor", { activity: "idle" });
  await expect(page.getByRole("heading", { name: "No agents match" })).toBeVisible();

  await page.goBack();
  await expect(dashboard.names).toHaveText(["Coder", "Editor"]);
});

test("a slash goes to the search box, which can be edited in the middle", async ({
  page,
  dashboard,
}) => {
  await dashboard.open();
  await page.keyboard.press("/");
  await page.keyboard.type("cr");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("ode");
  await expect(dashboard.search).toHaveValue("coder");
  await expect(dashboard.names).toHaveText(["Coder"]);
});
