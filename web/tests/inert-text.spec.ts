import { markdown, svg } from "./support/agentFiles";
import { expectDrawn } from "./support/dashboard";
import { expect, test } from "./support/fixtures";

const MARKUP = "<img src=x onerror=alert(1)>";
const SCRIPT = "</pre><script>alert(2)</script>";
const SCRIPT_URL = "javascript:alert(3)";

test("S5: the page comes with a strict content policy", async ({ page, server }) => {
  const response = await page.goto(server.origin);
  expect(response?.headers()["content-security-policy"]?.split("; ")).toEqual([
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ]);
});

// The `dashboard` fixture also fails this test if the policy had to block anything.
test("S5: what an agent says of itself is only ever text", async ({ page, server, dashboard }) => {
  const dialogs: string[] = [];
  page.on("dialog", (dialog) => {
    dialogs.push(dialog.message());
    void dialog.dismiss();
  });
  await server.register({
    id: SCRIPT_URL,
    name: MARKUP,
    model: SCRIPT,
    capabilities: [MARKUP, SCRIPT_URL],
    metadata: { homepage: SCRIPT_URL, [MARKUP]: SCRIPT, role: MARKUP },
  });
  await server.heartbeat(SCRIPT_URL, { task_id: SCRIPT_URL, task_title: SCRIPT });
  await dashboard.open();

  await expect(dashboard.names).toHaveText([MARKUP]);
  await expect(dashboard.cards).toContainText(SCRIPT);
  await page.getByLabel("Capability").selectOption(MARKUP);
  await dashboard.cards.click();

  await expect(dashboard.panel.getByRole("heading", { level: 2 })).toHaveText(MARKUP);
  await expect(dashboard.fact("Id")).toHaveText(SCRIPT_URL);
  await expect(dashboard.fact("Task")).toHaveText(SCRIPT);
  await expect(dashboard.fact("Capabilities").getByRole("listitem")).toHaveText([
    MARKUP,
    SCRIPT_URL,
  ]);
  await expect(dashboard.fact("Metadata")).toContainText(`"homepage": "${SCRIPT_URL}"`);
  await expect(dashboard.fact("Metadata")).toContainText(`"${MARKUP}": "${SCRIPT}"`);

  await expect(page.locator("body script, img[src='x'], a:not([href^='/'])")).toHaveCount(0);
  expect(dialogs).toEqual([]);
});

test.describe("with hostile files", () => {
  const HOSTILE = `${MARKUP} ${SCRIPT} [link](${SCRIPT_URL}) ![image](/leak)`;
  const card = { description: HOSTILE, avatar: "trap.svg", instructions: HOSTILE };
  const TRAP = svg(
    `<script>alert(4)</script><image href="/leak"/><style>@import "/leak";</style>
    <foreignObject><img xmlns="http://www.w3.org/1999/xhtml" src="/leak" onerror="alert(5)"/></foreignObject>
    <a href="${SCRIPT_URL}"><circle id="trap" r="4"/></a>`,
    'onload="alert(6)"',
  );
  test.use({
    fleet: {
      "trap.json": { ...card, id: "trap", endpoints: { a2a: "http://0.0.0.0/leak" } },
      "trap.svg": TRAP,
      "library/cold.json": { id: "cold", description: HOSTILE },
      "skills/trap/SKILL.md": markdown({ name: "trap", description: HOSTILE }, HOSTILE),
    },
  });

  test("an avatar, a description and a skill's body stay inert", async ({
    page,
    server,
    dashboard,
  }) => {
    const effects: string[] = [];
    page.on("dialog", (dialog) => {
      effects.push(dialog.message());
      void dialog.dismiss();
    });
    // A load that the browser blocks is still announced as a request, but never gets this far.
    await page.route(/\/(leak|x)$/, (route) => {
      effects.push(route.request().url());
      return route.abort();
    });
    const live = page.locator("body script, #trap, img[src='x'], a:not([href^='/'])");

    await dashboard.open("/agents?agent=trap");
    await expect(dashboard.card("trap")).toContainText(HOSTILE);
    await expectDrawn(dashboard.panel.locator("img"));
    await dashboard.unfold("Instructions");
    await expect(dashboard.panel.locator("pre")).toHaveText(HOSTILE);
    await expect(live).toHaveCount(0);

    await page.goto(`${server.origin}/library?agent=cold`);
    await expect(dashboard.panel).toContainText(HOSTILE);
    await expect(page.getByRole("list", { name: "Library agents" })).toContainText(HOSTILE);
    await expect(live).toHaveCount(0);

    await page.goto(`${server.origin}/library?shelf=skills&skill=trap`);
    await dashboard.unfold("Full text");
    await expect(page.locator("pre")).toHaveText(HOSTILE);
    await expect(live).toHaveCount(0);

    // As "Open image in new tab" would. The circle shows that this is the file, not an emblem.
    await page.goto(`${server.origin}/v1/agents/trap/avatar`);
    await expect(page.locator("circle")).toHaveCount(1);
    expect(effects).toEqual([]);
  });
});
