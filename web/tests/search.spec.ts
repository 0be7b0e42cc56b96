import { SMALL_LIBRARY } from "./support/agentFiles";
import { SMALL_FLEET } from "./support/cards";
import { expect, test } from "./support/fixtures";

test.use({
  fleet: {
    ...SMALL_FLEET,
    ...SMALL_LIBRARY,
    "auditor.json": {
      id: "auditor",
      name: "Auditor",
      team: "office",
      description: "Checks contracts, ledgers and invoices.",
    },
    "payer.json": { id: "payer", name: "Invoice payer", description: "Pays invoices." },
  },
});

test("matches are ranked, live ones first, and filters narrow them", async ({
  page,
  server,
  dashboard,
}) => {
  await dashboard.open();
  await dashboard.search.fill("invoices");
  await expect(dashboard.names).toHaveText(["Invoice payer", "Auditor"]);

  await server.heartbeat("auditor");
  await expect(dashboard.names).toHaveText(["Auditor", "Invoice payer"]);

  await page.getByLabel("Team").selectOption("office");
  await expect(dashboard.names).toHaveText(["Auditor"]);
  await page.reload();
  await expect(dashboard.search).toHaveValue("invoices");
  await expect(dashboard.names).toHaveText(["Auditor"]);
});

test("a fragment of an id or a task finds its agent", async ({ server, dashboard }) => {
  await server.register({ id: "w-7f3a9c", name: "Worker" });
  await server.heartbeat("buyer", { task_title: "Restock the stationery" });
  await dashboard.open("/agents?q=f3a9");
  await expect(dashboard.names).toHaveText(["Worker"]);
  await dashboard.search.fill("tationer");
  await expect(dashboard.names).toHaveText(["Buyer"]);
});

test("a match in the library says so, and opens there", async ({ page, dashboard }) => {
  await dashboard.open("/agents?q=french");
  await expect(page.getByRole("heading", { name: "No agents on the roster match" })).toBeVisible();
  await page.getByRole("region", { name: "In the library" }).getByRole("link").click();
  await expect(dashboard.fact("Id")).toHaveText("translator");
  await expect(dashboard.rows("Library agents")).toHaveText(["Translator"]);
});

test("typing asks once it pauses, and an overtaken search is dropped", async ({
  page,
  dashboard,
}) => {
  const asked: (string | null)[] = [];
  await page.route("**/v1/search?*", async (route) => {
    const q = new URL(route.request().url()).searchParams.get("q");
    asked.push(q);
    if (q !== "ledgers") await route.continue();
  });
  await page.clock.install();
  await dashboard.open();

  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 10_000));
  await dashboard.search.pressSequentially("ledgers");
  await page.clock.resume();
  await expect.poll(() => asked).toEqual(["ledgers"]);
  await expect(page.getByText("Searching…")).toBeVisible();

  const dropped = page.waitForEvent("requestfailed", (request) =>
    request.url().includes("ledgers"),
  );
  await dashboard.search.fill("pays");
  await dropped;
  await expect(dashboard.names).toHaveText(["Invoice payer"]);
});

test("a refused search says why", async ({ page, dashboard }) => {
  await dashboard.open();
  await dashboard.search.fill("buyer ".repeat(400));
  await expect(page.getByRole("alert")).toContainText(/Search failed.*2,?000/);
  await expect(dashboard.names).toHaveText(["Buyer"]);
});
