import { text } from "node:stream/consumers";

import { expect, test } from "./support/canvas";
import { expectDrawn } from "./support/dashboard";
import { GREETER } from "./support/flows";

test("versions are published and rolled back, and the draft stays", async ({ server, canvas }) => {
  const answer = async () =>
    (await server.call<{ text: string }>("POST", "/v1/calls", { to: "greeter", text: "Hi" })).text;
  const versions = canvas.panel.getByRole("list", { name: "Versions" }).getByRole("listitem");
  await canvas.open(GREETER);
  await canvas.button("Publish").click();
  await expect(versions).toHaveCount(1);
  await canvas.step("hello").click();
  await canvas.field("Text").fill("Good day");
  await canvas.button("Publish").click();
  await expect(versions).toHaveText([/Version 2.*Live/, /Version 1/]);
  expect(await answer()).toBe("Good day");

  await canvas.button("Roll back").click();
  await expect.poll(answer).toBe("Hello");
  await expect(canvas.step("hello")).toContainText("Good day");
  await versions.last().getByRole("button", { name: "Open" }).click();
  await expect(canvas.step("hello")).toContainText("Hello");
});

test("a save does not undo someone else's unasked", async ({ page, server, canvas }) => {
  await canvas.open(GREETER);
  await server.call("PUT", "/v1/flows/greeter", { flow: { ...GREETER, team: "theirs" } });
  await canvas.field("Team").fill("mine");
  await canvas.button("Save").click();
  await expect(page.getByRole("alert")).toContainText("Someone else has saved");
  await expect(canvas.field("Team")).toHaveValue("mine");

  await canvas.button("Load theirs").click();
  await expect(canvas.field("Team")).toHaveValue("theirs");
  await canvas.button("Undo").click();
  await server.call("PUT", "/v1/flows/greeter", { flow: { ...GREETER, team: "others" } });
  await canvas.button("Save").click();
  await canvas.button("Save mine over it").click();
  await expect(canvas.saveState).toHaveText("Saved");
  expect((await canvas.stored()).team).toBe("mine");
});

test("unsaved work is not left without a warning", async ({ page, canvas }) => {
  const asked: string[] = [];
  page.on("dialog", (dialog) => {
    asked.push(dialog.type());
    void dialog.dismiss();
  });
  await canvas.open(GREETER);
  await canvas.field("Team").fill("support");
  await page.getByRole("link", { name: "Flows" }).click();
  await canvas.button("Sign out").click();
  expect(asked).toEqual(["beforeunload", "confirm"]);

  await canvas.save();
  await page.getByRole("link", { name: "Flows" }).click();
  await expect(page.getByRole("list", { name: "Flows" })).toContainText(/Greeter.*Draft/);
  await expectDrawn(page.getByRole("link", { name: "Greeter" }).locator("img"));
});

test("a flow is reached from its agent, downloaded and deleted", async ({
  page,
  server,
  dashboard,
  canvas,
}) => {
  const { agent } = await server.call<{ agent: string }>("POST", "/v1/flows", { flow: GREETER });
  await page.goto(`${server.origin}/agents?agent=${agent}`);
  await dashboard.panel.getByRole("link", { name: "Open on the canvas" }).click();

  await canvas.field("Team").fill("support");
  const downloading = page.waitForEvent("download");
  await canvas.button("Save and download as YAML").click();
  const download = await downloading;
  expect(download.suggestedFilename()).toBe("greeter.yaml");
  expect(await text(await download.createReadStream())).toContain("team: support");

  await canvas.field("Team").fill("nobody");
  await canvas.button("Delete flow").click();
  await canvas.button("Delete").click();
  await expect(page.getByRole("heading", { name: "No flows yet" })).toBeVisible();
});

test("an import names on its step what Fleetbook lacks", async ({ page, canvas }) => {
  const node = (id: string, name: string, label: string, inputs: object) => ({
    id,
    position: { x: 0, y: 0 },
    data: { id, name, label, inputs },
  });
  const flowise = {
    nodes: [
      node("startAgentflow_0", "startAgentflow", "Begin", { startInputType: "chatInput" }),
      node("agentAgentflow_0", "agentAgentflow", "Helper", { agentSkills: ["tea"] }),
      node("customFunctionAgentflow_0", "customFunctionAgentflow", "Script", {
        customFunctionJavascriptFunction: "return 1",
      }),
    ],
    edges: [
      {
        source: "startAgentflow_0",
        sourceHandle: "startAgentflow_0-output-startAgentflow",
        target: "customFunctionAgentflow_0",
      },
    ],
  };
  const choose = async (content: string) => {
    const file = {
      name: "Scripted.json",
      mimeType: "application/json",
      buffer: Buffer.from(content),
    };
    await page.getByLabel("File", { exact: true }).setInputFiles(file);
    await canvas.button("Import").click();
  };

  await page.getByRole("link", { name: "Import" }).click();
  await choose("{ broken");
  await expect(page.getByRole("dialog").getByRole("alert")).toBeVisible();
  await choose(JSON.stringify(flowise));
  await expect(canvas.steps).toHaveCount(3);
  const script = canvas.steps.filter({ hasText: "customFunction" });
  await expect(script).toContainText("JavaScript");
  await expect(canvas.field("Name")).toHaveValue("Scripted");
  await expect(canvas.saveState).toHaveText("Unsaved changes");
  await expect(page.getByRole("alert")).toContainText("left 1 remark");
  await canvas.button("Dismiss the remarks").click();
  await expect(script).not.toContainText("JavaScript");

  // What would run wrongly is kept in the step's `todo`, and so is no remark.
  await canvas.steps.filter({ hasText: "helper" }).press("Enter");
  await expect(canvas.panel.getByRole("group", { name: "To do" })).toContainText("its skills");
  await canvas.button("Mark as done").click();
  await expect(canvas.panel).not.toContainText("its skills");
});

test("a viewer sees a flow, and can neither change nor run it", async ({
  page,
  server,
  dashboard,
  canvas,
}) => {
  await canvas.open(GREETER);
  await canvas.button("Sign out").click();
  await dashboard.submitKey(await server.key("viewer"));

  await canvas.step("hello").click();
  await page.keyboard.press("Delete");
  await expect(canvas.field("Text")).toBeDisabled();
  await expect(canvas.steps).toHaveCount(2);
  await expect(page.getByRole("tab")).toHaveText(["Settings", "Versions"]);
  await expect(canvas.palette.or(canvas.button("Save"))).toHaveCount(0);
});

test.describe("with a flow in a file", () => {
  test.use({ fleet: { "flows/greeter.json": GREETER } });

  test("it is read-only, and can be tried", async ({ page, canvas }) => {
    await page.getByRole("link", { name: "Greeter" }).click();
    await expect(canvas.saveState).toHaveText("Read-only");
    await expect(canvas.panel).toContainText("flows/greeter.json");
    await expect(canvas.field("Name")).toBeDisabled();
    await canvas.say("Hi");
    await expect(canvas.log.getByRole("paragraph").last()).toHaveText("Hello");
  });
});
