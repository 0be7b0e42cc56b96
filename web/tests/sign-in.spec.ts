import { expect, test } from "./support/fixtures";

test("a sign-in link works once, and leaves no token in the address", async ({
  page,
  server,
  dashboard,
}) => {
  const link = await server.signInLink();
  await page.goto(link);
  await expect(dashboard.connection).toHaveText("Live");
  await expect(page).toHaveURL(`${server.origin}/`);

  await page.context().clearCookies();
  await page.goto("about:blank");
  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("has been used or has expired");
  await expect(page.getByText("fleetbook sign-in")).toBeVisible();
  await expect(page).toHaveURL(`${server.origin}/`);
});

test("a used link does not disturb a session that exists", async ({ page, server, dashboard }) => {
  const link = await server.signInLink();
  await page.goto(link);
  await expect(dashboard.connection).toHaveText("Live");

  await page.goto("about:blank");
  const refusal = page.waitForResponse((response) => response.status() === 401);
  await page.goto(link);
  await refusal;
  await expect(dashboard.connection).toHaveText("Live");

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(dashboard.signInHeading).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a link pasted over the sign-in page works", async ({ page, server, dashboard }) => {
  await page.goto(server.origin);
  await expect(dashboard.signInHeading).toBeVisible();
  await page.goto(await server.signInLink());
  await expect(dashboard.connection).toHaveText("Live");
  await expect(page).toHaveURL(`${server.origin}/`);
});

test("a key signs in until sign-out, and a wrong one says so", async ({
  page,
  server,
  dashboard,
}) => {
  await page.goto(server.origin);
  await dashboard.submitKey("not-a-key");
  await expect(page.getByRole("alert")).toContainText("That key is not valid");
  await expect(page.getByLabel("With a key")).toHaveValue("not-a-key");

  await dashboard.submitKey(server.operatorKey);
  await expect(dashboard.connection).toHaveText("Live");
  await page.reload();
  await expect(dashboard.connection).toHaveText("Live");

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(dashboard.signInHeading).toBeVisible();
  await page.reload();
  await expect(dashboard.signInHeading).toBeVisible();
});

test("a session that ends elsewhere returns to sign-in", async ({ page, server, dashboard }) => {
  await dashboard.open();
  await page.request.delete(`${server.origin}/v1/session`, { headers: { origin: server.origin } });
  await expect(dashboard.signInHeading).toBeVisible();
});

test.describe("when guests are admitted", () => {
  test.use({ flags: "--guests" });

  test("a guest sees the roster and may sign in", async ({ page, server, dashboard }) => {
    await server.register({ id: "scout" });
    await page.goto(server.origin);
    await expect(dashboard.names).toHaveText(["scout"]);

    await page.getByRole("button", { name: "Sign in" }).click();
    await page.getByRole("button", { name: "Continue as a guest" }).click();
    await expect(dashboard.names).toHaveText(["scout"]);

    await page.getByRole("button", { name: "Sign in" }).click();
    await dashboard.submitKey(server.operatorKey);
    await page.getByRole("button", { name: "Sign out" }).click();
    await expect(page.getByText("Guest", { exact: true })).toBeVisible();
    await expect(dashboard.names).toHaveText(["scout"]);
  });
});
