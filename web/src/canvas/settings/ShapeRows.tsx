import { withField } from "../document/flow";
import { longShape, shortShape } from "../document/shapes";
import { Choice, Switch, TextInput, WordsInput } from "./inputs";
import { NamedRows } from "./NamedRows";
import type { ValueProps } from "./scope";

const TYPES = ["text", "number", "boolean", "choice", "list", "object"];

/** The fields of a form, or of a model's structured output. */
export function ShapeRows(edited: ValueProps) {
  return (
    <NamedRows noun="field" blank="text" {...edited}>
      {(name, value, onChange) => <Shape name={name} value={value} onChange={onChange} />}
    </NamedRows>
  );
}

function Shape({ name, value, onChange }: ValueProps & { name: string }) {
  const shape = longShape(value);
  const part = (part: string): ValueProps => ({
    value: shape[part],
    onChange: (value) => onChange(shortShape(withField(shape, part, value))),
  });

  function changeType(type: unknown) {
    const fields = hasFields(type) ? shape.fields : undefined;
    onChange(shortShape(withField({ ...shape, type, fields }, "options", undefined)));
  }

  return (
    <>
      <div className="setting-columns">
        <Choice
          control={{ "aria-label": `Type of ${name}` }}
          options={TYPES}
          value={shape.type}
          onChange={changeType}
        />
        <Switch label="Optional" usual={false} {...part("optional")} />
      </div>
      {shape.type === "choice" && (
        <WordsInput
          control={{
            "aria-label": `Choices of ${name}`,
            placeholder: "Choices, separated by commas",
          }}
          {...part("options")}
        />
      )}
      <TextInput
        control={{ "aria-label": `Description of ${name}`, placeholder: "Description" }}
        {...part("description")}
      />
      {hasFields(shape.type) && <ShapeRows {...part("fields")} />}
    </>
  );
}

function hasFields(type: unknown): boolean {
  return type === "list" || type === "object";
}
