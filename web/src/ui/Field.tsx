import "./Field.css";

import { type ComponentProps, type ReactNode, useId, useState } from "react";

import { Suggestions } from "./Suggestions";

/** Values, each with its label. */
export type Choices<T extends string> = Partial<Record<T, string>>;

/** What a form held when it was sent. */
export class FormValues {
  #data: FormData;

  constructor(form: HTMLFormElement, submitter?: HTMLElement | null) {
    this.#data = new FormData(form, submitter);
  }

  text(name: string): string {
    const value = this.#data.get(name);
    return typeof value === "string" ? value.trim() : "";
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  number(name: string): number | undefined {
    return this.text(name) ? Number(this.text(name)) : undefined;
  }

  /** The items that commas separate. */
  list(name: string): string[] {
    return this.text(name)
      .split(/\s*,\s*/)
      .filter(Boolean);
  }

  choice<T extends string>(name: string, choices: Choices<T>): T {
    const value = this.text(name);
    if (!Object.hasOwn(choices, value)) throw new Error(`${name} has no choice ${value}`);
    return value as T;
  }
}

interface Labelled {
  label: string;
  name: string;
  hint?: string;
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<"input">) {
  return (
    <Frame label={label} hint={hint}>
      {(control) => <input autoComplete="off" spellCheck={false} {...control} {...input} />}
    </Frame>
  );
}

/** A field that offers `values`, and takes any other too. */
export function SuggestingField({
  values,
  ...field
}: Labelled & ComponentProps<"input"> & { values: string[] }) {
  const list = useId();
  const [typed, setTyped] = useState("");
  return (
    <>
      <Field {...field} list={list} onChange={(event) => setTyped(event.target.value)} />
      <Suggestions id={list} options={values.map((value) => ({ value }))} typed={typed} />
    </>
  );
}

export function TextField({ label, hint, ...input }: Labelled & ComponentProps<"textarea">) {
  return (
    <Frame label={label} hint={hint}>
      {(control) => <textarea {...control} {...input} />}
    </Frame>
  );
}

type SelectProps = Labelled & ComponentProps<"select"> & { choices: Choices<string> };

export function SelectField({ label, hint, choices, ...select }: SelectProps) {
  return (
    <Frame label={label} hint={hint}>
      {(control) => (
        <select {...control} {...select}>
          {Object.entries(choices).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Frame>
  );
}

interface FrameProps extends Omit<Labelled, "name"> {
  children: (control: { id: string; className: string; "aria-describedby"?: string }) => ReactNode;
}

function Frame({ label, hint, children }: FrameProps) {
  const id = useId();
  return (
    <div className="form-field">
      <label htmlFor={id}>{label}</label>
      {children({ id, className: "field", "aria-describedby": hint && `${id}-hint` })}
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}
