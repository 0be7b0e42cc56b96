import { useState } from "react";

import { asText, asTexts, type Fields, unlessEmpty, withField } from "../document/flow";
import { exampleOfShape, longShape } from "../document/shapes";
import { JsonInput } from "../settings/DataInput";
import { FieldFrame } from "../settings/FieldFrame";
import { NumberInput, Switch, TextInput } from "../settings/inputs";
import type { ControlProps } from "../settings/scope";
import { Select } from "../settings/Select";
import { type ComposerProps, useSending } from "./useSending";

/** A flow's form, which is sent as JSON. The server says what is missing or does not fit. */
export function FormComposer({ form, ...props }: ComposerProps & { form: Fields }) {
  const [values, setValues] = useState<Fields>({});
  const { isBusy, send } = useSending(props);
  const fields = Object.entries(form).map(([name, written]) => {
    const shape = longShape(written);
    const blank = shape.type === "boolean" ? false : undefined;
    return { name, shape, value: Object.hasOwn(values, name) ? values[name] : blank };
  });

  function submit() {
    const given = fields.filter(({ value }) => value !== undefined);
    void send(
      JSON.stringify(Object.fromEntries(given.map(({ name, value }) => [name, value]))),
      given.map(({ name, value }) => `${name}: ${asText(value)}`).join("\n") || "An empty form",
    );
  }

  return (
    <form
      className="composer"
      aria-label="The flow’s form"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      {fields.map(({ name, shape, value }) => {
        const edited = {
          value,
          onChange: (value: unknown) => setValues(withField(values, name, value)),
        };
        const hint = [asText(shape.description), shape.optional ? "Optional" : ""]
          .filter(Boolean)
          .join(" · ");
        return shape.type === "boolean" ? (
          <Switch key={name} label={name} usual={false} {...edited} />
        ) : (
          <FieldFrame key={name} label={name} hint={hint}>
            {(control) => <ShapedInput shape={shape} control={control} {...edited} />}
          </FieldFrame>
        );
      })}
      <button className="button primary" aria-disabled={isBusy}>
        Send
      </button>
    </form>
  );
}

function ShapedInput({ shape, ...props }: ControlProps & { shape: Fields }) {
  const { control, value, onChange } = props;
  switch (shape.type) {
    case "number":
      return <NumberInput {...props} />;
    case "choice":
      return (
        <Select
          control={{ ...control, placeholder: "Choose…" }}
          options={asTexts(shape.options).map((value) => ({ value }))}
          value={asText(value)}
          onChange={(chosen) => onChange(unlessEmpty(chosen))}
        />
      );
    case "list":
    case "object":
      return (
        <JsonInput
          {...props}
          control={{ ...control, placeholder: JSON.stringify(exampleOfShape(shape)) }}
        />
      );
    default:
      return <TextInput {...props} />;
  }
}
