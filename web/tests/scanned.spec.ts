import { markdown } from "./support/agentFiles";
import { BROKEN_CARD } from "./support/cards";
import { expect, test } from "./support/fixtures";

test.describe("with agents in other tools' files", () => {
  test.use({
    fleet: {
      "linter.json": { extends: "linter", authority: { maxRiskTier: "medium" } },
      "desk.json": {
        id: "desk",
        tier: "A",
        domains: ["support"],
        tags: ["front"],
        skills: ["greeting"],
        tools: [],
        endpoints: { a2a: "http://0.0.0.0/a2a" },
      },
    },
    scanned: {
      ".claude/agents/linter.md": markdown(
        {
          name: "linter",
          description: "Finds slips in prose.",
          tools: "Read, Grep",
          disallowedTools: "Bash",
          mood: "stern",
        },
        "Read **every** line.",
      ),
      "spender.json": { id: "spender", name: "Spender", authority: { maxAutonomousDollars: 900 } },
    },
  });

  test("the panel shows all that a scanned file says", async ({ dashboard }) => {
    await dashboard.open();
    await expect(dashboard.card("linter")).toContainText("Finds slips in prose.");
    await dashboard.card("linter").click();
    await expect(dashboard.fact("Source")).toHaveText("A file in a scanned folder");
    await expect(dashboard.fact("Format")).toHaveText("Claude Code agent");
    await expect(dashboard.fact("File")).toContainText("project/.claude/agents/linter.md");
    await expect(dashboard.fact("Overlay")).toHaveText("linter.json");
    await expect(dashboard.fact("Declared").getByRole("listitem")).toHaveText(["Read", "Grep"]);
    await expect(dashboard.fact("Disallowed")).toHaveText("Bash");
    await expect(dashboard.fact("Tools")).toHaveText("None");
    await expect(dashboard.panel).toContainText("These grant nothing in Fleetbook.");

    await dashboard.unfold("Other fields");
    await expect(dashboard.fact("mood")).toHaveText("stern");
    await expect(dashboard.panel).not.toContainText("every");
    await dashboard.unfold("Instructions");
    await expect(dashboard.panel).toContainText("Read **every** line.");
  });

  test("what a scanned file asks for is shown apart from what it has", async ({ dashboard }) => {
    await dashboard.open("/agents?agent=spender");
    const inert = dashboard.panel.getByRole("region", { name: "Asked for, without effect" });
    await expect(inert).toContainText("900");
    await expect(dashboard.fact("Money")).not.toContainText("900");
    await expect(dashboard.fact("Declared")).toHaveText("Not stated");
  });

  test("a card's traits and endpoints are shown, and no tools is none", async ({ dashboard }) => {
    await dashboard.open("/agents?agent=desk");
    await expect(dashboard.fact("Tier")).toHaveText("A: plans and checks");
    await expect(dashboard.fact("Domains")).toHaveText("support");
    await expect(dashboard.fact("Tags")).toHaveText("front");
    await expect(dashboard.fact("Skills")).toHaveText("greeting");
    await expect(dashboard.fact("a2a")).toHaveText("http://0.0.0.0/a2a");
    await expect(dashboard.fact("Declared")).toHaveText("None");
  });

  test("a key that sees part of a card is told so", async ({ page, server, dashboard }) => {
    await page.goto(`${server.origin}/agents?agent=linter`);
    await dashboard.submitKey(await server.key("caller"));
    await expect(dashboard.panel).toContainText("Your key may not see this card’s instructions");
    await expect(dashboard.fact("File")).toHaveCount(0);
    await expect(page.getByRole("button", { name: "Instructions" })).toHaveCount(0);
  });
});

test.describe("with more warnings than the server lists", () => {
  test.use({
    scanned: Object.fromEntries(
      Array.from({ length: 1050 }, (_, n) => [
        `.claude/agents/a${n}.md`,
        markdown({ name: `a${n}`, description: "Helps.", skills: ["missing"] }),
      ]),
    ),
  });

  test("the banner counts them all, and unfolds only for an error", async ({
    page,
    server,
    dashboard,
  }) => {
    await dashboard.open();
    const banner = page.getByRole("group", { name: "Problems in agent files" });
    await expect(banner).toContainText("The agent files have 1,050 warnings");
    await expect(banner.getByRole("list")).toBeHidden();

    server.writeFleetFile("broken.json", BROKEN_CARD);
    await expect(banner).toContainText("1 error and 1,050 warnings");
    await expect(banner.getByRole("listitem").first()).toContainText("broken.json:3");
    await expect(banner).toContainText("the other 951 problems");
  });
});
