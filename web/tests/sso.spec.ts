import type { Page } from "@playwright/test";

import { IdentityProvider } from "./sso-provider";
import { test as base, expect } from "./support/fixtures";

const settings = (issuer: string) => `
[teams.payments]

[sso]
name = "Acme"
issuer = "${issuer}"
client_id = "fleetbook"
client_secret = { env = "FLEETBOOK_SSO_SECRET" }
scopes = ["email", "groups"]
rules = [
  { group = "payments-oncall", role = "operator", teams = ["payments"] },
  { client = "coder", agent = "coder" },
]`;

const test = base.extend<{ provider: IdentityProvider }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
  provider: async ({}, use) => {
    const provider = new IdentityProvider();
    await provider.listen();
    await use(provider);
    provider.stop();
  },
  fleet: ({ provider }, use) => use({ "fleetbook.toml": settings(provider.issuer) }),
  settings: ({ provider }, use) => use({ FLEETBOOK_SSO_SECRET: provider.secret }),
});

async function logIn(page: Page, name: string): Promise<void> {
  await page.getByRole("link", { name: "Sign in with Acme" }).click();
  await page.getByPlaceholder("Enter any login").fill(name);
  await page.getByPlaceholder("and password").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
}

test("a person signs in at the provider, and an agent with its token", async ({
  page,
  server,
  provider,
}) => {
  provider.serve(server.origin);
  await page.goto(`${server.origin}/agents?q=owl`);
  await logIn(page, "eve");
  await expect(page.getByRole("alert")).toContainText("Your account has no role");
  await expect(page).toHaveURL(`${server.origin}/agents?q=owl`);

  await page.context().clearCookies();
  await logIn(page, "ada");
  await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Live");
  await expect(page).toHaveURL(`${server.origin}/agents?q=owl`);
  const session = await page.request.get(`${server.origin}/v1/session`);
  const ada = { name: "ada@example.test", role: "operator", teams: ["payments"] };
  expect(await session.json()).toMatchObject(ada);
  await page.getByRole("link", { name: "Keys" }).click();
  await expect(page.getByRole("row", { name: ada.name })).toContainText("paymentsSSO session");

  const token = await provider.token(`${server.origin}/mcp`);
  provider.stop();
  const agent = await server.call("GET", "/v1/session", undefined, token);
  expect(agent).toMatchObject({ role: "agent", agent: "coder" });

  const { items } = await server.call<{ items: { id: string; name: string }[] }>("GET", "/v1/keys");
  await server.call("DELETE", `/v1/keys/${items.find(({ name }) => name === ada.name)?.id}`);
  await expect(page.getByRole("heading", { name: "Sign in to Fleetbook" })).toBeVisible();
});

test.describe("when guests are admitted", () => {
  test.use({ flags: "--guests" });

  test("a provider that is down is named as the cause", async ({
    page,
    server,
    dashboard,
    provider,
  }) => {
    provider.stop();
    await page.goto(server.origin);
    await dashboard.button("Sign in").click();
    await page.getByRole("link", { name: "Sign in with Acme" }).click();
    await expect(page.getByRole("alert")).toContainText("The identity provider cannot be used now");
    await dashboard.submitKey(server.operatorKey);
    await expect(dashboard.button("Sign out")).toBeVisible();
  });
});
