/** A Markdown file with front matter. JSON is YAML, so any value is safe in it. */
export function markdown(fields: Record<string, unknown>, body = "Do the work."): string {
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return `---\n${lines.join("\n")}\n---\n${body}\n`;
}

export function svg(content: string, attributes = ""): string {
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8" ${attributes}>${content}</svg>`;
}

/** Two library agents and three skills, as files for a fleet folder. */
export const SMALL_LIBRARY = {
  "library/translator.json": {
    id: "translator",
    name: "Translator",
    description: "Turns invoices into French.",
    domains: ["language"],
    tier: "B",
    instructions: "Keep every figure.",
  },
  "library/surveyor.json": {
    id: "surveyor",
    name: "Surveyor",
    description: "Measures land.",
    domains: ["maps"],
  },
  "skills/pruning/SKILL.md": markdown(
    {
      name: "pruning",
      description: "Cut back fruit trees in winter.",
      domain: "garden",
      cluster: "garden:trees",
      tags: ["winter", "blades"],
    },
    "# Steps\n\nStart with **dead** wood.",
  ),
  "skills/sowing/SKILL.md": markdown({
    name: "sowing",
    description: "Start seeds under glass.",
    domain: "garden",
    cluster: "garden:beds",
    tags: ["spring"],
  }),
  "skills/honing/SKILL.md": markdown({
    name: "honing",
    description: "Keep a knife sharp.",
    domain: "kitchen",
    tags: ["blades"],
  }),
};
