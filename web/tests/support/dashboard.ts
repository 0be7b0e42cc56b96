import { expect, type Locator, type Page } from "@playwright/test";

import type { Server } from "./server";

/** The dashboard's parts, found as a person or a screen reader would find them. */
export class Dashboard {
  readonly cards: Locator;
  readonly names: Locator;
  readonly panel: Locator;
  readonly dialog: Locator;
  readonly search: Locator;
  readonly connection: Locator;
  readonly signInHeading: Locator;
  #page: Page;
  #server: Server;

  constructor(page: Page, server: Server) {
    this.#page = page;
    this.#server = server;
    this.cards = page.getByRole("list", { name: "Agents" }).getByRole("link");
    this.names = this.cards.getByRole("heading");
    this.panel = page.getByRole("complementary", { name: "Agent details" });
    this.dialog = page.getByRole("dialog");
    this.search = page.getByRole("searchbox", { name: "Search agents" });
    this.connection = page.getByRole("status", { name: "Connection" });
    this.signInHeading = page.getByRole("heading", { name: "Sign in to Fleetbook" });
  }

  /** Opens a view as the operator, and waits until it is following events. */
  async open(address = "/agents"): Promise<void> {
    const { hash } = new URL(await this.#server.signInLink());
    await this.#page.goto(this.#server.origin + address + hash);
    await expect(this.connection).toHaveText("Live");
  }

  async openAs(role: string, address: string, teams?: string[]): Promise<void> {
    await this.#page.goto(this.#server.origin + address);
    await this.submitKey(await this.#server.key(role, teams));
    await expect(this.connection).toHaveText("Live");
  }

  button(name: string): Locator {
    return this.#page.getByRole("button", { name, exact: true });
  }

  /** Fills in the open dialog by its labels, and sends it with the button `verb`. */
  async submit(verb: string, fields: Record<string, string> = {}): Promise<void> {
    for (const [label, value] of Object.entries(fields)) {
      await this.dialog.getByLabel(label, { exact: true }).fill(value);
    }
    await this.dialog.getByRole("button", { name: verb, exact: true }).click();
  }

  /** The rows of a table, without its heading. */
  table(name: string): Locator {
    return this.#page.getByRole("table", { name, exact: true }).locator("tbody tr");
  }

  async showView(name: string): Promise<void> {
    await this.#page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();
  }

  async submitKey(key: string): Promise<void> {
    await this.#page.getByLabel("With a key").fill(key);
    await this.#page.getByRole("button", { name: "Sign in" }).click();
  }

  card(name: string): Locator {
    return this.cards.filter({ has: this.#page.getByRole("heading", { name, exact: true }) });
  }

  /** The names on one of the library's shelves. */
  rows(shelf: string): Locator {
    return this.#page.getByRole("list", { name: shelf }).getByRole("heading");
  }

  async unfold(section: string): Promise<void> {
    await this.#page.getByRole("button", { name: section, expanded: false }).click();
  }

  statusCount(label: string): Locator {
    return this.#page.getByRole("group", { name: "Status" }).getByRole("button", { name: label });
  }

  /** The value beside a label in the panel. */
  fact(label: string): Locator {
    return this.panel.locator(`dt:text-is("${label}") + dd`);
  }
}

export async function expectDrawn(image: Locator): Promise<void> {
  await expect
    .poll(() => image.evaluate((img: HTMLImageElement) => img.naturalWidth))
    .toBeGreaterThan(0);
}
