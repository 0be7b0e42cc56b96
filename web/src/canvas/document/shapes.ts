import {
  asFields,
  asList,
  asText,
  type Fields,
  type FlowDocument,
  isFields,
  stepsOf,
} from "./flow";

/** A shape from `form` or `output`, spelt out as an object with a `type`. */
export function longShape(shape: unknown): Fields {
  if (Array.isArray(shape)) return { type: "choice", options: shape };
  if (!isFields(shape)) return { type: asText(shape) || "text" };
  return { type: "text", ...shape };
}

/** The shortest spelling of the same shape. */
export function shortShape(shape: Fields): unknown {
  const names = Object.keys(shape).toSorted().join();
  if (names === "type" && ["text", "number", "boolean"].includes(asText(shape.type))) {
    return shape.type;
  }
  return names === "options,type" && shape.type === "choice" ? shape.options : shape;
}

/** The form that a flow takes in place of a message, if it has one. */
export function formOf(flow: FlowDocument): Fields | undefined {
  const form = [...stepsOf(flow).values()].find(({ type }) => type === "start")?.form;
  return isFields(form) ? form : undefined;
}

/** A value that fits a map of shapes. */
export function exampleOf(shapes: Fields): Fields {
  return Object.fromEntries(
    Object.entries(shapes).map(([name, shape]) => [name, exampleOfShape(longShape(shape))]),
  );
}

export function exampleOfShape({ type, options, fields }: Fields): unknown {
  switch (type) {
    case "number":
      return 1;
    case "boolean":
      return true;
    case "choice":
      return asList(options)[0];
    case "list":
      return [fields ? exampleOf(asFields(fields)) : "text"];
    case "object":
      return exampleOf(asFields(fields));
    default:
      return "text";
  }
}
