import { asFields, asList, asText, asTexts, oneOrList, type Step, withField } from "./flow";

/** A way out of a step, and the steps that it leads to. */
interface Outlet {
  /** As a problem would name it: `next`, `cases[0].next`. */
  field: string;
  /** Empty for the only outlet of a step that does not branch. */
  label: string;
  targets: string[];
  /** A loop's `to`, which leads to one earlier step. */
  isBack: boolean;
  /** The step, with this outlet leading elsewhere. */
  leadTo: (step: Step, targets: string[]) => Step;
}

export function outletsOf(step: Step): Outlet[] {
  const own = (field: string, label: string) => ownOutlet(step, field, label);
  switch (step.type) {
    case "comment":
      return [];
    case "condition":
      return [...caseOutlets(step), own("else", "Otherwise")];
    case "choose":
      return caseOutlets(step);
    case "human":
      return [own("next", "Yes"), own("else", "No")];
    case "loop":
      return [own("to", "Go back to"), own("next", "At the limit")];
    case "each":
      return [own("do", "For each item"), own("next", "After the last")];
    default:
      return [own("next", "")];
  }
}

/** Passes each outlet's targets through `change`, and rewrites only those that differ. */
export function withTargets(step: Step, change: (outlet: Outlet) => string[]): Step {
  return outletsOf(step).reduce((changed, outlet) => {
    const targets = change(outlet);
    const isSame = JSON.stringify(targets) === JSON.stringify(outlet.targets);
    return isSame ? changed : outlet.leadTo(changed, targets);
  }, step);
}

function ownOutlet(step: Step, field: string, label: string): Outlet {
  return {
    field,
    label,
    targets: asTexts(step[field]),
    isBack: field === "to",
    leadTo: (step, targets) => withField(step, field, oneOrList(targets)),
  };
}

function caseOutlets(step: Step): Outlet[] {
  return asList(step.cases).map((item, index) => {
    const { when, value, is, to, next } = asFields(item);
    const test = [asText(value), (asText(is) || "equal").replaceAll("_", " "), asText(to)].join(
      " ",
    );
    const label = step.type === "choose" ? asText(when) : test.replace(/\{\{\s*|\s*\}\}/g, "");
    return {
      field: `cases[${index}].next`,
      label: label.trim() || `Case ${index + 1}`,
      targets: asTexts(next),
      isBack: false,
      leadTo(step, targets) {
        const cases = asList(step.cases);
        const changed = withField(asFields(cases[index]), "next", oneOrList(targets));
        return { ...step, cases: cases.with(index, changed) };
      },
    };
  });
}

/** Whether anything can lead to a step of this type. */
export function hasInlet(type: unknown): boolean {
  return type !== "start" && type !== "comment";
}
