import { markdown, SMALL_LIBRARY } from "./support/agentFiles";
import { expect, test } from "./support/fixtures";

test("empty shelves say how to fill them, and fill without a reload", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open();
  await page.getByRole("link", { name: "Library", exact: true }).click();
  await expect(page).toHaveURL(`${server.origin}/library`);
  await expect(page.getByText("fleetbook serve --scan")).toBeVisible();
  server.writeFleetFile("library/scout.json", { id: "scout", name: "Scout" });
  await expect(dashboard.rows("Library agents")).toHaveText(["Scout"]);

  await page.getByRole("link", { name: "Skills 0" }).click();
  await expect(page.getByRole("heading", { name: "No skills yet" })).toBeVisible();
  server.writeFleetFile("skills/knots/SKILL.md", markdown({ name: "knots", description: "Tie." }));
  await expect(dashboard.rows("Skills")).toHaveText(["knots"]);
});

test.describe("with a small library", () => {
  test.use({ fleet: SMALL_LIBRARY });

  test("an operator finds an agent, activates it and sends it back", async ({
    page,
    dashboard,
  }) => {
    const rows = dashboard.rows("Library agents");
    await dashboard.open("/library");
    await expect(rows).toHaveText(["Surveyor", "Translator"]);
    await page.getByRole("searchbox").fill("french");
    await expect(rows).toHaveText(["Translator"]);
    await rows.click();
    await expect(dashboard.fact("File")).toHaveText("library/translator.json");

    await page.getByRole("button", { name: "Activate" }).click();
    await dashboard.panel.getByRole("link", { name: "on the roster" }).click();
    await expect(dashboard.names).toHaveText(["Translator"]);

    await page.goBack();
    await expect(page.getByText("On the roster", { exact: true })).toBeVisible();
    await page.getByRole("button", { name: "Send back" }).click();
    await expect(dashboard.panel).toContainText("It waits in the library.");
    await page.getByRole("link", { name: "Agents", exact: true }).click();
    await expect(page.getByRole("heading", { name: "No agents yet" })).toBeVisible();
  });

  test("a viewer cannot activate, and sees it when another does", async ({
    page,
    server,
    dashboard,
  }) => {
    await page.goto(`${server.origin}/library?agent=surveyor`);
    await dashboard.submitKey(await server.key("viewer"));
    await expect(dashboard.panel).toContainText("An operator can activate it.");
    await expect(page.getByRole("button", { name: "Activate" })).toHaveCount(0);

    await server.call("PUT", "/v1/library/surveyor/activation");
    await expect(dashboard.panel).toContainText("It is on the roster.");
    await server.call("DELETE", "/v1/library/surveyor/activation");
    await expect(dashboard.panel).toContainText("It waits in the library.");
  });

  test("skills are filtered and searched, each view at its own address", async ({
    page,
    dashboard,
  }) => {
    const rows = dashboard.rows("Skills");
    await dashboard.open("/library?shelf=skills");
    await page.getByLabel("Tag").selectOption("blades");
    await expect(rows).toHaveText(["honing", "pruning"]);
    await page.getByLabel("Domain").selectOption("garden");
    await page.reload();
    await expect(rows).toHaveText(["pruning"]);

    await page.getByRole("button", { name: "Clear filters" }).click();
    await page.getByRole("searchbox").fill("knife");
    await expect(rows).toHaveText(["honing"]);
    await page.getByLabel("Cluster").selectOption("garden:beds");
    await expect(page.getByRole("heading", { name: "No skills match" })).toBeVisible();
    await page.getByRole("searchbox").clear();
    await expect(rows).toHaveText(["sowing"]);
  });

  test("a skill's body is fetched only on request", async ({ page, dashboard }) => {
    const bodies: string[] = [];
    page.on("request", (request) => {
      if (request.url().includes("/v1/skills/")) bodies.push(request.url());
    });
    await dashboard.open("/library?shelf=skills");
    const row = page.getByRole("link", { name: "pruning" });
    const panel = page.getByRole("complementary", { name: "Skill details" });
    await row.click();
    await expect(panel).toContainText("Cut back fruit trees in winter.");
    expect(bodies).toEqual([]);

    await panel.getByRole("button", { name: "Full text" }).click();
    await expect(panel).toContainText("Start with **dead** wood.");
    expect(bodies).toHaveLength(1);
    await page.keyboard.press("Escape");
    await expect(row).toBeFocused();
  });

  test("an address of something that is gone says so", async ({ page, server, dashboard }) => {
    await dashboard.open("/library?agent=nobody");
    await expect(page.getByRole("alert")).toContainText("nobody");
    await page.goto(`${server.origin}/library?shelf=skills&skill=nothing`);
    await expect(page.getByRole("alert")).toContainText("There is no skill with this id");
  });
});

test.describe("with more skills than one page of the API", () => {
  test.use({
    fleet: Object.fromEntries(
      Array.from({ length: 1100 }, (_, index) => {
        const name = `s${1000 + index}`;
        return [`skills/${name}/SKILL.md`, markdown({ name, description: "Folds paper." })];
      }),
    ),
  });

  test("the page stays small, and says what it leaves out", async ({ page, dashboard }) => {
    const rows = dashboard.rows("Skills");
    await dashboard.open("/library?shelf=skills");
    await expect(page.getByText("Showing 100 of 1,100")).toBeVisible();
    await page.getByRole("button", { name: "Show 100 more" }).click();
    await expect(rows).toHaveCount(200);

    await page.getByRole("searchbox").fill("paper");
    await expect(page.getByText("Only the best 500 matches")).toBeVisible();
    await page.getByRole("searchbox").fill("s2099");
    await expect(rows).toHaveText(["s2099"]);
    await expect(page.getByText("Only the best 500 matches")).toHaveCount(0);
  });
});
