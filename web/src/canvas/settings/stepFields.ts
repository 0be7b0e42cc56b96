import { asText } from "../document/flow";
import type { FieldSpec } from "./specs";

/** What most people set, and what is folded away until it is wanted. */
interface StepFields {
  main: FieldSpec[];
  more?: FieldSpec[];
}

const QUESTION = "{{ question }}";
const COMPARISONS = [
  ...["equal", "not_equal", "contains", "not_contains", "starts_with", "ends_with", "matches"],
  ...["greater", "at_least", "less", "at_most", "empty", "not_empty"],
];

const next = (label = "Then"): FieldSpec => ({ name: "next", label, kind: "steps" });
const MODEL: FieldSpec = { name: "model", label: "Model", kind: "model" };
const SYSTEM: FieldSpec = {
  name: "system",
  label: "Instructions",
  kind: "template",
  isLong: true,
  hint: "Type {{ for a variable",
};
const PROMPT: FieldSpec = {
  name: "prompt",
  label: "Prompt",
  kind: "template",
  placeholder: "The caller’s message",
};
const MEMORY: FieldSpec = {
  name: "memory",
  label: "Send the conversation so far",
  kind: "switch",
  usual: true,
};
const TEMPERATURE: FieldSpec = {
  name: "temperature",
  label: "Temperature",
  kind: "number",
  placeholder: "The model’s own",
};
const OUTPUT: FieldSpec = { name: "output", label: "Structured output", kind: "shapes" };
const TUNING: FieldSpec[] = [
  MEMORY,
  TEMPERATURE,
  { name: "maxTokens", label: "Most tokens", kind: "number", placeholder: "The model’s own" },
  {
    name: "messages",
    label: "Messages before the conversation",
    kind: "list",
    noun: "message",
    blank: { role: "user" },
    fields: [
      { name: "role", label: "Role", kind: "choice", options: ["system", "user", "assistant"] },
      { name: "content", label: "Content", kind: "template" },
    ],
  },
];
const SET: FieldSpec = {
  name: "set",
  label: "Set the state",
  kind: "map",
  noun: "value",
  of: "result",
  hint: "May use {{ output }}",
};

const BY_TYPE = new Map<string, StepFields>(
  Object.entries({
    start: {
      main: [
        { name: "form", label: "Form", kind: "shapes", hint: "With none, it takes a message" },
        {
          name: "state",
          label: "State",
          kind: "map",
          noun: "value",
          of: "constant",
          hint: "First values, which steps may set",
        },
        next(),
      ],
      more: [
        { name: "memory", label: "Remember the session’s calls", kind: "switch", usual: true },
        {
          name: "keepState",
          label: "Keep the state for the session",
          kind: "switch",
          usual: false,
        },
      ],
    },
    model: { main: [MODEL, SYSTEM, PROMPT, OUTPUT, next()], more: TUNING },
    agent: {
      main: [
        MODEL,
        SYSTEM,
        { name: "tools", label: "Tools", kind: "tools" },
        PROMPT,
        OUTPUT,
        next(),
      ],
      more: [
        { name: "maxTurns", label: "Most turns", kind: "number", placeholder: "10" },
        ...TUNING,
      ],
    },
    choose: {
      main: [
        {
          name: "cases",
          label: "Cases",
          kind: "list",
          noun: "case",
          blank: {},
          fields: [
            { name: "when", label: "When", kind: "text", placeholder: "Say it in plain words" },
            next(),
          ],
        },
        MODEL,
        SYSTEM,
      ],
      more: [PROMPT, MEMORY, TEMPERATURE],
    },
    tool: {
      main: [
        { name: "tool", label: "Tool", kind: "tool" },
        { name: "arguments", label: "Arguments", kind: "arguments" },
        next(),
      ],
    },
    call: {
      main: [
        { name: "agent", label: "Agent", kind: "agent" },
        { ...PROMPT, placeholder: QUESTION },
        next(),
      ],
    },
    http: {
      main: [
        {
          name: "method",
          label: "Method",
          kind: "choice",
          options: ["GET", "POST", "PUT", "PATCH", "DELETE"],
          usual: "GET",
        },
        { name: "url", label: "URL", kind: "template" },
        { name: "query", label: "Query", kind: "map", noun: "parameter", of: "template" },
        { name: "headers", label: "Headers", kind: "map", noun: "header", of: "template" },
        { name: "body", label: "Body", kind: "data" },
        {
          name: "auth",
          label: "Credentials",
          kind: "list",
          noun: "credential",
          blank: { type: "bearer" },
          fields: [
            { name: "type", label: "Sent as", kind: "choice", options: ["bearer", "header"] },
            {
              name: "name",
              label: "Header",
              kind: "text",
              isWanted: ({ type }) => type === "header",
            },
            { name: "credential", label: "Name in the vault", kind: "credential" },
            { name: "field", label: "Field", kind: "text", hint: "If it has several" },
          ],
        },
        next(),
      ],
    },
    notes: {
      main: [
        { name: "query", label: "Query", kind: "template", placeholder: QUESTION },
        { name: "tags", label: "Tags", kind: "words", hint: "Separated by commas" },
        { name: "limit", label: "Most notes", kind: "number", placeholder: "4" },
        next(),
      ],
    },
    condition: {
      main: [
        {
          name: "cases",
          label: "Cases",
          kind: "list",
          noun: "case",
          blank: {},
          fields: [
            { name: "value", label: "Value", kind: "template" },
            { name: "is", label: "Test", kind: "choice", options: COMPARISONS, usual: "equal" },
            {
              name: "to",
              label: "Compared with",
              kind: "template",
              isWanted: ({ is }) => !asText(is).endsWith("empty"),
            },
            next(),
          ],
        },
        { name: "else", label: "Otherwise", kind: "steps" },
      ],
    },
    human: {
      main: [
        {
          name: "prompt",
          label: "Question",
          kind: "template",
          isLong: true,
          placeholder: "Go on?",
        },
        {
          name: "by",
          label: "Who answers",
          kind: "choice",
          options: ["operator", "caller"],
          usual: "operator",
        },
        next("On yes"),
        { name: "else", label: "On no", kind: "steps" },
      ],
    },
    loop: {
      main: [
        { name: "to", label: "Go back to", kind: "step" },
        { name: "max", label: "Most times", kind: "number", placeholder: "10" },
        { name: "text", label: "Say at the limit", kind: "template" },
        next("At the limit"),
      ],
    },
    each: {
      main: [
        {
          name: "items",
          label: "Items",
          kind: "data",
          hint: "A list, or a variable that holds one",
        },
        { name: "do", label: "For each item", kind: "steps" },
        next("After the last"),
      ],
    },
    reply: { main: [{ ...SYSTEM, name: "text", label: "Text" }, next()] },
    comment: { main: [{ name: "text", label: "Text", kind: "text", isLong: true }] },
  } satisfies Record<string, StepFields>),
);

export function fieldsOf(type: unknown): Required<StepFields> {
  const { main, more = [] } = BY_TYPE.get(asText(type)) ?? { main: [next()] };
  const label: FieldSpec = {
    name: "label",
    label: "Label",
    kind: "text",
    hint: "Shown in place of its id",
  };
  return { main, more: type === "comment" ? [label] : [label, ...more, SET] };
}
