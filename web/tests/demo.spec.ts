import { expectAccessibleIn, type Look } from "./support/accessible";
import { expect, test } from "./support/fixtures";

// The demo has what these pages need: a team with a scripted model, tool servers and traffic.
test.use({ isDemo: true });

/** Its story takes most of a minute to tell. */
const STORY = { timeout: 120_000 };
const LOOKS: Look[] = [
  ["dark", 320],
  ["light", 1400],
];

interface Listed {
  items: { id: string; parent?: string | null }[];
}

interface Probed {
  health: { last_probe: { at: string } };
}

test("an operator works through the demo's day, on pages that are accessible", async ({
  page,
  server,
  dashboard,
}) => {
  test.setTimeout(480_000);
  const visited = new Set<string>();
  const remember = () => visited.add(page.url());
  const header = page.getByRole("main").locator("header").first();
  await dashboard.open("/");

  await test.step("a mission's graph and reviews are read, and its diff applied", async () => {
    await page.getByRole("link", { name: "has a diff for you to accept" }).click(STORY);
    await page.getByRole("group", { name: "Task graph" }).getByRole("link").first().click();
    await expect(page.getByRole("region", { name: "Reviews" })).toContainText("Pass");
    remember();
    await dashboard.showView("Memory");
    await expect(dashboard.table("Proposals").first()).toContainText("Kept");
    remember();

    await page.getByRole("link", { name: "Read the diff" }).click();
    await expect(page.getByText("diff --git").first()).toBeVisible();
    remember();
    await dashboard.button("Apply to the project").click();
    await expect(page.getByRole("main").getByText("Applied", { exact: true })).toBeVisible();
  });

  await test.step("one that waits for approval is paused and resumed", async () => {
    await page.goto(`${server.origin}/missions`);
    await dashboard
      .table("Missions")
      .filter({ hasText: "Executing" })
      .getByRole("link")
      .click(STORY);
    await dashboard.button("Pause").click();
    await expect(header).toContainText("Paused");
    await dashboard.button("Resume").click();
    await dashboard.submit("Resume");
    await expect(header).toContainText("Executing");
  });

  await test.step("a mission is started, found behind fifty newer ones, and cancelled", async () => {
    const { items } = await server.call<{ items: [{ name: string }] }>("GET", "/v1/projects");
    await page.goto(`${server.origin}/missions?new=mission`);
    await dashboard.submit("Start", { Objective: "Tidy the shelves", Project: "nowhere" });
    await expect(page.getByRole("alert")).toContainText("nowhere");
    await page.getByLabel("Hand-offs").selectOption("eco");
    const sent = page.waitForRequest((request) => request.method() === "POST");
    await dashboard.submit("Start", { Project: items[0].name, "Budget in dollars": "0" });
    // With no autonomy, the fleet's own holds.
    expect((await sent).postDataJSON()).toEqual({
      objective: "Tidy the shelves",
      project: items[0].name,
      mode: "eco",
      budget_usd: 0,
    });
    await expect(page).toHaveTitle("Tidy the shelves · Fleetbook");
    const newer = { objective: "Dust", project: items[0].name, budget_usd: 0 };
    for (let count = 0; count < 50; count++) {
      const { id } = await server.call<{ id: number }>("POST", "/v1/missions", newer);
      await server.call("POST", `/v1/missions/${id}/cancel`, {});
    }
    await page.getByRole("link", { name: "Overview" }).click();
    await page.getByRole("link", { name: "Tidy the shelves is paused" }).click();
    await dashboard.button("Cancel mission").click();
    await dashboard.submit("Cancel mission");
    await expect(header).toContainText("Cancelled");
  });

  await test.step("a tool server is added, probed, disabled and removed", async () => {
    const { spec } = await server.call<{ spec: { url: string } }>("GET", "/v1/servers/orders");
    await page.goto(`${server.origin}/tools`);
    await dashboard.button("Add server").click();
    await dashboard.submit("Test and add", { Slug: "again", Address: spec.url });
    await expect(dashboard.table("Tools").first()).toContainText("Offered");

    const lastProbe = async () =>
      (await server.call<Probed>("GET", "/v1/servers/again")).health.last_probe.at;
    const before = await lastProbe();
    const probe = page.waitForResponse("**/v1/servers/again/probe");
    await dashboard.button("Probe now").click();
    expect((await probe).ok()).toBe(true);
    expect(await lastProbe()).not.toBe(before);

    await dashboard.button("Disable").click();
    await expect(header).toContainText("Disabled");
    await dashboard.button("Enable").click();
    await expect(header).toContainText("Healthy");

    await dashboard.button("Remove").click();
    await dashboard.submit("Remove");
    await expect(dashboard.table("Servers")).toContainText(["orders"]);
    await expect(page.getByRole("link", { name: "again" })).toHaveCount(0);
  });

  await test.step("a delegated call is under its parent, and a link in the network", async () => {
    const { items } = await server.call<Listed>("GET", "/v1/executions?agent=refunds");
    await page.goto(`${server.origin}/calls/${items.findLast((it) => it.parent)?.parent ?? ""}`);
    await expect(dashboard.table("Call tree")).toContainText(["Triage", "Refunds"]);
    remember();
    await page.goto(`${server.origin}/studio?view=network`);
    await expect(page.getByRole("list", { name: "Links" })).toContainText("triage to refunds");
    remember();
  });

  const others = `/ /approvals /agents/refunds /agents/refunds?view=calls /agents?new=agent /studio
    /tools /missions /board /board?view=findings /calls /message-log /audit-log?entry=1 /budgets
    /switches /keys /credentials`.split(/\s+/);
  for (const address of [...visited, ...others.map((path) => server.origin + path)]) {
    await test.step(`${address} is accessible`, async () => {
      await page.goto(address);
      await expect(dashboard.connection).toHaveText("Live");
      await expect(page).toHaveTitle(/ · Fleetbook$/);
      await expect(page.getByText(/^Loading/)).toHaveCount(0);
      await expectAccessibleIn(page, LOOKS);
    });
  }

  // The story changes the tool late, so the checks above fill the wait.
  await test.step("a changed tool is read and accepted", async () => {
    await page.getByRole("link", { name: "Overview" }).click();
    await page.getByRole("link", { name: "changed tool to accept" }).click(STORY);
    await expect(page.locator("[data-line='added']").first()).toBeVisible();
    await dashboard.table("Tools").filter({ hasText: "Changed" }).getByRole("link").click();
    await expect(
      page.getByRole("region", { name: "Who may use it" }).getByRole("link").first(),
    ).toBeVisible();
    await expectAccessibleIn(page, LOOKS);
    await dashboard.button("Accept").click();
    await expect(page.getByRole("complementary")).toContainText("Offered");
  });

  await test.step("a memory is forgotten", async () => {
    await page.goto([...visited].find((address) => address.includes("view=memory")) ?? "");
    await dashboard.table("Memory").getByRole("button", { name: "Forget" }).click();
    await dashboard.submit("Forget");
    await expect(page.getByText("Nothing is remembered yet.")).toBeVisible();
  });
});
