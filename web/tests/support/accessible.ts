import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page, test } from "@playwright/test";

const RULE_SETS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];

/** A theme, and a width of the window. */
export type Look = readonly ["light" | "dark", number];

/** Checks what the page shows now in each look, which is quicker than getting there in each. */
export async function expectAccessibleIn(page: Page, looks: readonly Look[]): Promise<void> {
  for (const [colorScheme, width] of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await test.step(`${colorScheme} theme, ${width} pixels wide`, () => expectAccessible(page));
  }
}

export async function expectAccessible(page: Page): Promise<void> {
  // The default mode opens a second page for each check, for frames of other origins. We have none.
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .withTags(RULE_SETS)
    .analyze();
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => ({ id, html, failureSummary })),
  );
  expect.soft(found, page.url()).toEqual([]);

  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `${page.url()} scrolls sideways`).toBeLessThanOrEqual(0);
}
