import { expect, type Locator, type Page } from "@playwright/test";

import { test as base } from "./fixtures";
import { ScriptedModel } from "./model";
import type { Server } from "./server";

export interface FlowDocument extends Record<string, unknown> {
  steps: Record<string, Record<string, unknown>>;
}

/** Tests on the canvas, with a server that has a scripted model. */
export const test = base.extend<{ model: ScriptedModel; canvas: Canvas }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  model: async ({}, use) => {
    const model = new ScriptedModel();
    await use(model);
    model.stop();
  },
  settings: async ({ model }, use) => {
    await use({ FLEETBOOK_MODEL_URL: await model.start(), FLEETBOOK_MODEL: "scripted" });
  },
  canvas: async ({ page, server, dashboard }, use) => {
    await dashboard.open("/flows");
    await use(new Canvas(page, server));
  },
});

/** The canvas's parts, found as a person would find them. */
export class Canvas {
  readonly graph: Locator;
  readonly steps: Locator;
  readonly palette: Locator;
  readonly panel: Locator;
  readonly log: Locator;
  readonly saveState: Locator;
  #page: Page;
  #server: Server;

  constructor(page: Page, server: Server) {
    this.#page = page;
    this.#server = server;
    this.graph = page.getByRole("application", { name: "Canvas" });
    this.steps = this.graph.getByRole("group", { name: " step " });
    this.palette = page.getByRole("region", { name: "Steps to add" });
    this.panel = page.getByRole("tabpanel");
    this.log = page.getByRole("log", { name: "Test chat" });
    this.saveState = page.getByRole("status", { name: "Draft" });
  }

  /** Saves a flow through the API, and opens it. */
  async open(flow: FlowDocument): Promise<void> {
    const { canvas } = await this.#server.call<{ canvas: string }>("POST", "/v1/flows", { flow });
    await this.#page.goto(this.#server.origin + canvas);
    await expect(this.steps).toHaveCount(Object.keys(flow.steps).length);
  }

  step(title: string): Locator {
    return this.graph.getByRole("group", { name: new RegExp(` step ${title}$`) });
  }

  /** A link by its description, such as `start leads to model`. */
  link(name: string): Locator {
    return this.graph.getByLabel(name, { exact: true });
  }

  field(label: string): Locator {
    return this.panel.getByLabel(label, { exact: true });
  }

  button(name: string): Locator {
    return this.#page.getByRole("button", { name, exact: true });
  }

  async tab(name: string): Promise<void> {
    await this.#page.getByRole("tab", { name }).click();
  }

  async dragIn(type: string, x: number, y: number): Promise<void> {
    const source = this.palette.getByRole("button", { name: type, exact: true });
    await source.dragTo(this.graph, { targetPosition: { x, y } });
  }

  /** Drags from one of a step's outlets, and lets go over another step. */
  async connect(from: string, to: string, outlet = "next"): Promise<void> {
    await this.step(from)
      .locator(`[data-handleid="${outlet}"]`)
      .dragTo(this.step(to), { steps: 4 });
  }

  async say(text: string): Promise<void> {
    await this.tab("Test");
    await this.field("Message").fill(text);
    await this.field("Message").press("Enter");
  }

  /** Saves, and returns the draft that the server then holds. */
  async save(): Promise<FlowDocument> {
    await this.button("Save").click();
    await expect(this.saveState).toHaveText("Saved");
    return this.stored();
  }

  async stored(): Promise<FlowDocument> {
    const path = new URL(this.#page.url()).pathname.replace("/canvas", "/v1/flows");
    const { flow } = await this.#server.call<{ flow: FlowDocument }>("GET", path);
    return flow;
  }
}

/** A flow's steps without their places, which depend on the pointer and the layout. */
export function unplaced({ steps }: FlowDocument): unknown {
  return JSON.parse(
    JSON.stringify(steps, (name, value: unknown) => (name === "at" ? undefined : value)),
  );
}

export { expect };
