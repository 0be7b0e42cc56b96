import { expect, test } from "./support/fixtures";

const MARKUP = "<img src=x onerror=alert(1)>";
const SCRIPT = "</pre><script>alert(2)</script>";
const SCRIPT_URL = "javascript:alert(3)";

test("the page comes with a strict content policy", async ({ page, server }) => {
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
test("what an agent says of itself is only ever text", async ({ page, server, dashboard }) => {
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
