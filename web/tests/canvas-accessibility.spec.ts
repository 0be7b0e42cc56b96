import { expectAccessible } from "./support/accessible";
import { expect, test } from "./support/canvas";
import { REFUNDS } from "./support/flows";

for (const [colorScheme, width] of [
  ["light", 1400],
  ["dark", 1400],
  ["light", 320],
] as const) {
  test.describe(`${colorScheme} theme, ${width} pixels wide`, () => {
    test.use({ colorScheme, viewport: { width, height: 900 } });

    test("the canvas and the list of flows are accessible", async ({ page, canvas }) => {
      await canvas.open(REFUNDS);
      await canvas.button("Publish").click();
      await expect(canvas.panel).toContainText("Live");
      await expectAccessible(page);

      await canvas.say("order 7");
      await expect(canvas.button("Yes")).toBeVisible();
      await expectAccessible(page);

      await canvas.button("Model").click();
      await canvas.button("Add field").click();
      await canvas.field("Prompt").fill("{{ nobody }} {{");
      await expect(canvas.field("Prompt")).toHaveAttribute("aria-invalid", "true");
      await expect(page.getByRole("listbox", { name: "Variables" })).toBeVisible();
      await expectAccessible(page);

      await canvas.button("Import a file").click();
      await expectAccessible(page);

      page.on("dialog", (dialog) => void dialog.accept());
      await canvas.button("Cancel").click();
      await page.keyboard.type("gf");
      await expect(page.getByRole("link", { name: "Refunds" })).toBeVisible();
      await expectAccessible(page);
    });
  });
}
