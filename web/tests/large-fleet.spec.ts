import { expect, test } from "./support/fixtures";

const AGENTS = 10_000;
const WRITERS = 32;
const MOST_ELEMENTS = 2000;

// Nobody may lapse while a debug build takes in the registrations.
test.use({ flags: "--heartbeat-timeout-ms 3600000" });

test("10,000 agents keep the page small, and each can be reached", async ({
  page,
  server,
  dashboard,
}) => {
  test.slow();
  const elementCount = () => page.locator("*").count();
  await inParallel(AGENTS, (n) =>
    server.register({ id: `w${n}`, name: `Worker ${n}`, capabilities: ["work", `skill-${n}`] }),
  );
  await dashboard.open();
  await expect(dashboard.statusCount("All agents")).toHaveText("All agents 10,000");
  expect(await elementCount()).toBeLessThan(MOST_ELEMENTS);

  await test.step("the keyboard reaches the last one", async () => {
    await dashboard.card("Worker 1").focus();
    await page.keyboard.press("End");
    await expect(dashboard.card("Worker 10000")).toBeFocused();
    await expect(dashboard.card("Worker 10000")).toBeInViewport({ ratio: 1 });
    expect(await elementCount()).toBeLessThan(MOST_ELEMENTS);
  });

  await test.step("it stays in view as the panel opens and closes", async () => {
    await page.keyboard.press("Enter");
    await expect(dashboard.fact("Id")).toHaveText("w10000");
    await expect(dashboard.card("Worker 10000")).toBeInViewport({ ratio: 1 });
    await page.keyboard.press("Escape");
    await expect(dashboard.card("Worker 10000")).toBeFocused();
    await expect(dashboard.card("Worker 10000")).toBeInViewport({ ratio: 1 });
  });

  await test.step("a filter starts from the top, and finds the last one", async () => {
    await dashboard.search.fill("worker");
    await expect(page.locator("[aria-posinset='1']")).toBeInViewport({ ratio: 1 });
    await expect(page.getByText("Only the best 500 matches")).toBeVisible();
    await dashboard.search.fill("skill-10000");
    await expect(dashboard.names.first()).toHaveText("Worker 10000");
    await dashboard.search.clear();
  });

  await test.step("scrolling reaches it too", async () => {
    await expect(dashboard.card("Worker 1")).toBeVisible();
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await expect(dashboard.card("Worker 10000")).toBeInViewport({ ratio: 1 });
  });

  await test.step("a burst of changes during a reload loses none", async () => {
    await Promise.all([
      inParallel(2000, (n) => server.heartbeat(`w${n * 5}`, { activity: "busy" })),
      page.reload(),
    ]);
    await expect(dashboard.statusCount("Busy")).toHaveText("Busy 2,000");
    await expect(dashboard.statusCount("Online")).toHaveText("Online 8,000");
  });
});

/** Calls `act` with each of 1 to `count`, a few at a time. */
async function inParallel(count: number, act: (n: number) => Promise<void>): Promise<void> {
  let next = 1;
  const writer = async () => {
    while (next <= count) await act(next++);
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
}
