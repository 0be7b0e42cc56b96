import { type FlowDocument, isFields, type Step, stepsOf, withSteps } from "./flow";
import { withTargets } from "./outlets";

const TEMPLATE_FIELDS = new Set([
  ...["system", "messages", "prompt", "text", "cases", "items", "arguments"],
  ...["url", "query", "headers", "body", "set"],
]);

/** Gives a step another id, in its place, and in every link and variable that names it. */
export function renameStep(flow: FlowDocument, from: string, to: string): FlowDocument {
  const renamed = (id: string) => (id === from ? to : id);
  return withSteps(
    flow,
    [...stepsOf(flow)].map(([id, step]) => {
      const relinked = withTargets(step, ({ targets }) => targets.map(renamed));
      return [renamed(id), withVariablesRenamed(relinked, renamed)];
    }),
  );
}

function withVariablesRenamed(step: Step, renamed: (id: string) => string): Step {
  if (step.type === "comment") return step;
  const inText = (text: string) =>
    text.replace(
      /(?<!\\)(\{\{\s*)([^{}.]+?)(?=\.|\s*\}\})/g,
      (_, opening: string, id: string) => opening + renamed(id),
    );
  return Object.fromEntries(
    Object.entries(step).map(([name, value]) => [
      name,
      TEMPLATE_FIELDS.has(name) ? mapTexts(value, inText) : value,
    ]),
  );
}

function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapTexts(item, change)]),
  );
}
