import { expect, test } from "./support/canvas";
import { REFUNDS, WRITER } from "./support/flows";
import { hold } from "./support/model";

test("steps light up as they run, and tokens show as they come", async ({ model, canvas }) => {
  const [first, second] = [hold(), hold()];
  model.script([first.held, "An outline"], ["Once ", second.held, "upon a time"]);
  await canvas.open(WRITER);
  await canvas.step("outline").click();
  await canvas.field("Instructions").fill("Be brief.");
  await canvas.say("A story");

  await expect(canvas.step("outline")).toContainText("Running");
  await expect(canvas.step("write")).not.toContainText("Running");
  first.release();
  await expect(canvas.step("outline")).toContainText("Finished");
  await expect(canvas.step("write")).toContainText("Running");
  await expect(canvas.link("outline leads to write")).toContainClass("taken");
  await expect(canvas.log.getByText("Once", { exact: true })).toBeVisible();
  second.release();
  await expect(canvas.step("write")).toContainText("Finished");
  await expect(canvas.log.getByRole("paragraph").last()).toHaveText("Once upon a time");

  const row = canvas.log.getByRole("listitem").first();
  await expect(row).toContainText(/42 tokens.*\d m?s/);
  await row.getByText("outline", { exact: true }).click();
  await expect(row.getByText("An outline")).toBeVisible();
  expect(model.requests[0]?.messages[0]?.content).toBe("Be brief.");
});

test("a failure shows at its step, and a run can be stopped", async ({ model, canvas }) => {
  model.script(400, [hold().held]);
  await canvas.open(WRITER);
  await canvas.say("A story");
  await expect(canvas.step("outline")).toContainText("Failed");
  await expect(canvas.log.getByRole("alert")).toContainText("out of tea");

  await canvas.say("Again");
  await expect(canvas.step("outline")).toContainText("Running");
  await canvas.button("Stop").click();
  await expect(canvas.log.getByRole("alert").last()).toHaveText("Stopped.");
  await canvas.button("New chat").click();
  await expect(canvas.log).not.toContainText("A story");
});

test("a person's yes or no carries the run on", async ({ canvas }) => {
  await canvas.open(REFUNDS);
  await canvas.say("order 7");
  await expect(canvas.log.getByRole("paragraph").last()).toContainText("Refund order 7?");
  await expect(canvas.step("confirm")).toContainText("Waiting");
  await canvas.field("Feedback").fill("Too late");
  await canvas.button("No").click();
  await expect(canvas.log.getByRole("paragraph").last()).toHaveText("Refused: Too late");
  await expect(canvas.step("confirm")).toContainText("Finished");

  await canvas.say("order 8");
  await canvas.button("Yes").click();
  await expect(canvas.step("refund")).toContainText("Finished");
  await expect(canvas.step("sorry")).not.toContainText("Finished");
});

test("a flow with a form is given its fields", async ({ canvas }) => {
  await canvas.open({
    name: "Orders",
    steps: {
      start: {
        type: "start",
        form: { tea: ["green", "black"], cups: "number", milk: "boolean" },
        next: "say",
      },
      say: { type: "reply", text: "{{ form.cups }} of {{ form.tea }}, milk {{ form.milk }}" },
    },
  });
  await canvas.tab("Test");
  await canvas.field("tea").selectOption("black");
  await canvas.field("cups").fill("2");
  await canvas.button("Send").click();
  await expect(canvas.log.getByRole("paragraph").last()).toHaveText("2 of black, milk false");
});

test("S5: what models and users write is inert", async ({ page, model, canvas }) => {
  const markup = `<img src="x" onerror="alert(1)"> **bold** {{ now }}`;
  model.script([markup]);
  await canvas.open({ name: markup, steps: { ask: { type: "model", label: markup } } });
  await canvas.say(markup);
  await expect(canvas.steps).toContainText("Finished");
  await expect(canvas.log.getByRole("paragraph")).toHaveText([markup, markup]);
  await expect(page.getByRole("main").locator("img")).toHaveCount(0);
});

test.describe("with no model", () => {
  test.use({ settings: {} });

  test("the picker and the chat say what to set", async ({ canvas }) => {
    await canvas.open(WRITER);
    await canvas.step("outline").click();
    await expect(canvas.panel).toContainText("FLEETBOOK_MODEL_URL");
    await canvas.say("A story");
    await expect(canvas.log.getByRole("alert")).toContainText("FLEETBOOK_MODEL_URL");
  });
});
