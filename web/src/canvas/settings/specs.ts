import type { Fields } from "../document/flow";

/** How the settings offer one field. Which values are valid is for the server to say. */
export type FieldSpec = {
  name: string;
  label: string;
  hint?: string;
  /** What holds while the field is left out. */
  placeholder?: string;
  /** Hides the field while it is of no use, unless it is set. */
  isWanted?: (siblings: Fields) => boolean;
} & (
  | { kind: "text" | "template"; isLong?: boolean }
  | { kind: "number" | "words" | "data" | "steps" | "step" }
  | { kind: "model" | "tool" | "tools" | "agent" | "credential" }
  | { kind: "shapes" }
  | { kind: "arguments" }
  | { kind: "switch"; usual: boolean }
  | { kind: "choice"; options: string[]; usual?: string }
  | { kind: "map"; noun: string; of: MapValues }
  | { kind: "list"; noun: string; blank: Fields; fields: FieldSpec[] }
  | { kind: "group"; fields: FieldSpec[] }
);

/**
 * What a map holds: texts with variables; those or any JSON; the same, with the step's own
 * `output` at hand; or JSON that takes no variables.
 */
export type MapValues = "template" | "data" | "result" | "constant";

export const FLOW_FIELDS: FieldSpec[] = [
  { name: "name", label: "Name", kind: "text", hint: "The first save makes its slug from this" },
  { name: "description", label: "Description", kind: "text", isLong: true },
  { name: "team", label: "Team", kind: "text" },
  { name: "owner", label: "Owner", kind: "text", hint: "The person to ask about it" },
  { name: "capabilities", label: "Capabilities", kind: "words", hint: "Separated by commas" },
  {
    name: "budget",
    label: "Budget",
    kind: "group",
    fields: [
      { name: "usdPerDay", label: "Dollars a day", kind: "number", placeholder: "No limit" },
      { name: "usdPerMonth", label: "Dollars a month", kind: "number", placeholder: "No limit" },
      { name: "tokensPerDay", label: "Tokens a day", kind: "number", placeholder: "No limit" },
      { name: "tokensPerMonth", label: "Tokens a month", kind: "number", placeholder: "No limit" },
    ],
  },
  { name: "maxSteps", label: "Most steps in a run", kind: "number", placeholder: "1000" },
];
