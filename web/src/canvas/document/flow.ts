/**
 * A flow's document, as `docs/flows.md` describes it.
 *
 * It may come from a file with any mistake in it, and must go back with every field that the
 * canvas does not know. So it stays plain JSON, and is read through these forgiving functions.
 */
export type Fields = Record<string, unknown>;
export type FlowDocument = Fields;
export type Step = Fields;

export const NEW_FLOW: FlowDocument = { steps: { start: { type: "start" } } };

export function stepsOf(flow: FlowDocument): Map<string, Step> {
  return new Map(Object.entries(asFields(flow.steps)).map(([id, step]) => [id, asFields(step)]));
}

export function withSteps(flow: FlowDocument, steps: Iterable<[string, Step]>): FlowDocument {
  return { ...flow, steps: Object.fromEntries(steps) };
}

/** Sets a field in its place, or with `undefined` leaves it out. */
export function withField(fields: Fields, name: string, value: unknown): Fields {
  const entries = Object.entries({ ...fields, [name]: value });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function withFieldRenamed(fields: Fields, from: string, to: string): Fields {
  const entries = Object.entries(fields);
  return Object.fromEntries(entries.map(([name, value]) => [name === from ? to : name, value]));
}

/** `base`, or if that is taken `base2`, `base3` and so on. */
export function freeName(base: string, taken: Fields): string {
  let name = base;
  for (let count = 2; Object.hasOwn(taken, name); count++) name = `${base}${count}`;
  return name;
}

/** Saved documents leave out what is empty. */
export function unlessEmpty(value: unknown): unknown {
  const isHollow = typeof value === "object" && value !== null && Object.keys(value).length === 0;
  return value === "" || isHollow ? undefined : value;
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** Many fields take one thing or a list of them. */
export function asList(value: unknown): unknown[] {
  if (value == null) return [];
  return Array.isArray(value) ? value : [value];
}

export function asText(value: unknown): string {
  if (value == null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function asTexts(value: unknown): string[] {
  return asList(value).map(asText);
}

/** The shortest way to write a field that takes one thing or a list. */
export function oneOrList(items: unknown[]): unknown {
  return items.length > 1 ? items : items[0];
}
