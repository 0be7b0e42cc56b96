import { markdown } from "./support/agentFiles";
import { expect, test } from "./support/fixtures";

const LEADS = 10;
const WORKERS_EACH = 99;

const card = (id: string, reportsTo?: string) =>
  [`${id}.json`, { id, org: { reportsTo } }] as const;
const leads = Array.from({ length: LEADS }, (_, n) => `lead-${n}`);
const workersOf = (lead: string) =>
  Array.from({ length: WORKERS_EACH }, (_, n) => card(`${lead}-worker-${n}`, lead));

const SHY = markdown({
  id: "shy",
  name: "Shy",
  tier: "A",
  role: "Keeps out of sight.",
  status_visible: false,
  domains: ["all"],
  responsibilities: ["Work."],
  limits: ["None."],
  quality_criteria: ["Good."],
  common_mistakes: ["Haste."],
  escalate_when: ["Unsure."],
  output_format: "json",
  favorite_skills: ["manners"],
  required_skills: ["manners"],
  budget: { default_tokens: 4000 },
  permissions: { fs_write: false, shell: false, network: false },
});

test.use({
  fleet: {
    "shy.md": SHY,
    ...Object.fromEntries([
      card("chief"),
      ...leads.flatMap((lead) => [card(lead, "chief"), ...workersOf(lead)]),
    ]),
  },
});

test("a thousand agents fold under their managers, in the address, and search unfolds one", async ({
  page,
  server,
  dashboard,
}) => {
  const tiles = page.getByRole("group", { name: "Org chart" }).getByRole("link");
  await dashboard.open("/studio");
  await expect(tiles).toHaveCount(1 + LEADS);
  await expect(page.getByText("It leaves out 1 agent")).toBeVisible();
  await dashboard.button("99 under lead-3").click();
  await dashboard.button("87 more").click();
  await expect(tiles).toHaveCount(1 + LEADS + 24);
  await page.reload();
  await expect(tiles).toHaveCount(1 + LEADS + 24);
  await expect(dashboard.button("75 more")).toBeVisible();
  await dashboard.button("1,000 under chief").click();
  await page.reload();
  await expect(tiles).toHaveCount(1);

  await dashboard.search.fill("lead-7-worker-98");
  await expect(tiles).toContainText(["chief", "lead-7", "lead-7-worker-98"]);
  await server.heartbeat("lead-7-worker-98", { activity: "busy" });
  await expect(tiles.last()).toContainText("Busy");
  await tiles.last().click();
  await expect(dashboard.fact("Manager")).toHaveText("lead-7");

  await test.step("counts that leave out older calls say so", async () => {
    const note = page.getByText("cover only the newest 20,000 calls");
    await expect(page.getByText("cover only")).toHaveCount(0);
    // The server says this only after more calls than a test has time for, so it is staged here.
    const json = { buckets: [{ calls: 20_000 }], links: [], is_partial: true };
    await page.route("**/v1/activity?*", (route) => route.fulfill({ json }));
    await page.getByRole("link", { name: "24h" }).click();
    await expect(note).toBeVisible();
    await dashboard.showView("Network");
    await expect(note).toBeVisible();
  });
});
