import { expect, test, unplaced } from "./support/canvas";
import { GREETER, WRITER } from "./support/flows";

test("a flow is drawn, published and called by its slug", async ({
  page,
  server,
  model,
  canvas,
}) => {
  await expect(page.getByRole("heading", { name: "No flows yet" })).toBeVisible();
  await page.getByRole("link", { name: "New flow" }).click();
  await canvas.field("Name").fill("Tea Shop");
  await canvas.dragIn("Model", 700, 250);
  await canvas.field("Instructions").fill("You answer for a tea shop.");
  await canvas.connect("start", "model");
  await expect(canvas.link("start leads to model")).toBeAttached();

  await canvas.button("Publish").click();
  await expect(canvas.panel).toContainText("fleetbook call tea-shop 'Hello'");
  expect(unplaced(await canvas.stored())).toEqual({
    start: { type: "start", next: "model" },
    model: { type: "model", system: "You answer for a tea shop." },
  });

  model.script(["We ", "sell ", "oolong."]);
  const response = await fetch(`${server.origin}/v1/calls`, {
    method: "POST",
    headers: { authorization: `Bearer ${await server.key("caller")}` },
    body: JSON.stringify({ to: "tea-shop", text: "Any oolong?", stream: true }),
  });
  const tokens = [...(await response.text()).matchAll(/^data: (\{.*)$/gm)].flatMap(
    ([, data = ""]) => {
      const chunk = JSON.parse(data) as { choices: { delta: { content?: string } }[] };
      return chunk.choices.flatMap(({ delta }) => delta.content ?? []).filter(Boolean);
    },
  );
  const id = response.headers.get("x-fleetbook-call-id") ?? "";
  const execution = await server.call<{ text: string }>("GET", `/v1/executions/${id}`);
  expect(tokens).toEqual(["We ", "sell ", "oolong."]);
  expect(execution.text).toBe(tokens.join(""));
  expect(model.requests[0]?.messages).toEqual([
    { role: "system", content: "You answer for a tea shop." },
    { role: "user", content: "Any oolong?" },
  ]);
});

test("a flow is drawn with the keyboard alone", async ({ page, canvas }) => {
  await page.getByRole("link", { name: "New flow" }).click();
  await expect(page.getByLabel("Flow name")).toBeFocused();
  await page.keyboard.type("Keys");
  await canvas.button("Ask a person").press("Enter");
  await canvas.button("Reply").press("Enter");
  await canvas.field("Text").fill("Done");
  await canvas.step("human").press("Enter");
  await canvas.field("On no").selectOption("reply");
  await page.keyboard.press("Control+s");

  await expect(canvas.saveState).toHaveText("Saved");
  expect(unplaced(await canvas.stored())).toEqual({
    start: { type: "start", next: "human" },
    human: { type: "human", next: "reply", else: "reply" },
    reply: { type: "reply", text: "Done" },
  });
});

test("each case has its own outlet, and a loop leads back", async ({ canvas }) => {
  await canvas.open({
    name: "Critic",
    steps: {
      write: { type: "model", next: "judge", at: [0, 0] },
      judge: { type: "choose", cases: [{ when: "Good" }, { when: "Poor" }], at: [250, 0] },
      done: { type: "reply", text: "{{ question }}", at: [500, 0] },
      again: { type: "loop", at: [500, 200] },
    },
  });
  await canvas.connect("judge", "done", "cases[0].next");
  await canvas.connect("judge", "again", "cases[1].next");
  await canvas.connect("again", "write", "to");

  await expect(canvas.link("again loops back to write")).toBeAttached();
  const { steps } = await canvas.save();
  expect(steps.judge?.cases).toEqual([
    { when: "Good", next: "done" },
    { when: "Poor", next: "again" },
  ]);
  expect(steps.again?.to).toBe("write");
});

test("a problem shows on its step and at its field until it is mended", async ({
  page,
  canvas,
}) => {
  await canvas.open(GREETER);
  await canvas.step("hello").click();
  await canvas.field("Text").fill("Hello {{ nobody }}");
  await expect(canvas.step("hello")).toContainText("nobody");
  await expect(canvas.field("Text")).toHaveAccessibleDescription(/neither a variable nor a step/);

  await canvas.button("Save").click();
  await expect(page.getByRole("alert")).toContainText("nobody");
  await expect(canvas.field("Text")).toHaveValue("Hello {{ nobody }}");
  expect(await canvas.stored()).toEqual(GREETER);

  await canvas.field("Text").fill("Hello {{ question }}");
  await expect(canvas.step("hello")).not.toContainText("neither");
  await expect(canvas.field("Text")).toHaveAttribute("aria-invalid", "false");
});

test("two braces offer the variables that a step may use", async ({ page, canvas }) => {
  await canvas.open(WRITER);
  const options = page.getByRole("listbox", { name: "Variables" }).getByRole("option");
  await canvas.step("outline").click();
  await canvas.field("Prompt").fill("{{");
  await expect(options).toHaveText(["question", "history", "now", "loops"]);
  await options.getByText("history").click();
  await expect(canvas.field("Prompt")).toHaveValue("{{ history }}");

  await canvas.step("write").click();
  await canvas.field("Instructions").fill("Follow .");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("{{ out");
  await expect(options).toHaveText(["outline"]);
  await page.keyboard.press("Enter");
  await page.keyboard.type(" closely");
  await expect(canvas.field("Instructions")).toHaveValue("Follow {{ outline }} closely.");
});

test("a deletion and a move are undone and redone", async ({ page, canvas }) => {
  await canvas.open(GREETER);
  await canvas.step("hello").click();
  await page.keyboard.press("Delete");
  await expect(canvas.steps).toHaveCount(1);

  await page.keyboard.press("Control+z");
  await expect(canvas.link("start leads to hello")).toBeAttached();
  await expect(canvas.saveState).toHaveText("Saved");
  await canvas.button("Redo").click();
  expect(unplaced(await canvas.save())).toEqual({ start: { type: "start" } });

  const before = await canvas.step("start").boundingBox();
  await canvas.step("start").dragTo(canvas.graph, { targetPosition: { x: 200, y: 150 }, steps: 4 });
  await expect(canvas.saveState).toHaveText("Unsaved changes");
  await canvas.button("Undo").click();
  await expect.poll(() => canvas.step("start").boundingBox()).toEqual(before);
});

test("a link is selected and deleted", async ({ page, canvas }) => {
  await canvas.open(GREETER);
  // A straight line has no height, so Playwright would wait for it to become visible.
  await canvas.link("start leads to hello").dispatchEvent("click");
  await page.keyboard.press("Backspace");
  await expect(canvas.step("hello")).toContainText("never runs");
  expect(unplaced(await canvas.save())).toEqual({
    start: { type: "start" },
    hello: GREETER.steps.hello,
  });
});

test("links and variables follow a new id, and all else is kept", async ({ canvas }) => {
  const card = { name: "Writer", emoji: "🖋", origin: { by: "{{ draft }}", tags: [] } };
  await canvas.open({
    ...card,
    steps: {
      start: { type: "start", next: ["draft", "drafts"] },
      draft: { type: "model", output: { title: { type: "text" } }, next: "say" },
      drafts: { type: "model", memory: true, next: "say" },
      say: { type: "reply", text: String.raw`{{draft.title}} {{ drafts }} \{{ draft }}` },
    },
  });
  await canvas.step("draft").click();
  await canvas.field("Id").fill("say");
  await expect(canvas.panel.getByRole("alert")).toHaveText("That name is taken.");
  await canvas.field("Id").fill("plan");

  expect(await canvas.save()).toEqual({
    ...card,
    steps: {
      start: { type: "start", next: ["plan", "drafts"] },
      plan: { type: "model", output: { title: { type: "text" } }, next: "say" },
      drafts: { type: "model", memory: true, next: "say" },
      say: { type: "reply", text: String.raw`{{plan.title}} {{ drafts }} \{{ draft }}` },
    },
  });
});

test("settings are saved in their shortest form", async ({ canvas }) => {
  await canvas.open(WRITER);
  await canvas.field("Dollars a day").pressSequentially("0.50");
  await canvas.step("outline").click();
  await canvas.field("Instructions").clear();
  await canvas.field("Model").selectOption({ index: 1 });
  await canvas.field("Model").selectOption({ index: 0 });
  await canvas.button("Add field").click();
  await canvas.field("Name of field 1").fill("mood");
  await canvas.field("Name of field 1").press("Enter");
  await canvas.field("Type of mood").selectOption("choice");
  await canvas.field("Choices of mood").pressSequentially("calm, cross");
  await canvas.button("More settings").click();
  await canvas.field("Send the conversation so far").uncheck();
  await canvas.field("Send the conversation so far").check();

  expect(await canvas.save()).toEqual({
    name: "Writer",
    budget: { usdPerDay: 0.5 },
    steps: {
      ...WRITER.steps,
      outline: { type: "model", next: "write", output: { mood: ["calm", "cross"] } },
    },
  });
});

test("tools, their arguments and agents are offered", async ({ page, server, canvas }) => {
  const definition = { inputSchema: { properties: { order: {}, cents: {} } } };
  const items = [{ name: "orders.refund", exposed: "orders__refund", definition }];
  await page.route("**/v1/tools?*", (route) => route.fulfill({ json: { items } }));
  await server.register({ id: "owl" });
  await canvas.open({ name: "Clerk", steps: { start: { type: "start" } } });

  await canvas.button("Tool").click();
  await canvas.field("Tool").selectOption("orders.refund");
  await canvas.button("order").click();
  await canvas.field("Value of order").fill("{{ question }}");
  await canvas.button("cents").click();
  await canvas.field("Value of cents").fill("250");
  await canvas.button("Write as JSON").last().click();
  await canvas.button("Agent").click();
  await canvas.field("Tools").selectOption("orders.*");
  await canvas.button("Call agent").click();
  await canvas.field("Agent").fill("ow");
  await expect(canvas.panel.locator("datalist option")).toHaveAttribute("value", "owl");
  await canvas.field("Agent").fill("owl");

  expect(unplaced(await canvas.save())).toEqual({
    start: { type: "start", next: "tool" },
    tool: {
      type: "tool",
      tool: "orders.refund",
      arguments: { order: "{{ question }}", cents: 250 },
      next: "agent",
    },
    agent: { type: "agent", tools: ["orders.*"], next: "call" },
    call: { type: "call", agent: "owl" },
  });
});
