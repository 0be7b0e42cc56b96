import { useState } from "react";

import type { FlowProblem } from "../../api/types";
import { asText, asTexts, unlessEmpty } from "../document/flow";
import { Problems } from "../Problems";
import type { ControlProps, ValueProps } from "./scope";
import { Select } from "./Select";

export function TextInput({
  control,
  value,
  onChange,
  isLong,
}: ControlProps & { isLong?: boolean }) {
  const Field = isLong ? "textarea" : "input";
  return (
    <Field
      {...control}
      className={isLong ? "field long" : "field"}
      autoComplete="off"
      value={asText(value)}
      onChange={(event) => onChange(unlessEmpty(event.target.value))}
    />
  );
}

/** What is no number goes into the document as text, so that the server says what is wrong. */
export function NumberInput({ control, value, onChange }: ControlProps) {
  const typing = useTyping(asText(value), (text) => {
    const number = Number(text);
    onChange(text.trim() === "" ? undefined : Number.isFinite(number) ? number : text);
  });
  return (
    <input {...control} {...typing} className="field" inputMode="decimal" autoComplete="off" />
  );
}

export function WordsInput({ control, value, onChange }: ControlProps) {
  const typing = useTyping(asTexts(value).join(", "), (text) =>
    onChange(unlessEmpty(text.split(",").flatMap((word) => word.trim() || []))),
  );
  return <input {...control} {...typing} className="field" autoComplete="off" />;
}

/** Shows text as it is typed, such as `0.` or `a, `, which the document would tidy away. */
function useTyping(tidy: string, onText: (text: string) => void) {
  const [typed, setTyped] = useState<string>();
  return {
    value: typed ?? tidy,
    onBlur: () => setTyped(undefined),
    onChange({ target }: { target: HTMLInputElement }) {
      setTyped(target.value);
      onText(target.value);
    },
  };
}

export function Choice({
  control,
  options,
  usual,
  value,
  onChange,
}: ControlProps & { options: string[]; usual?: string }) {
  return (
    <Select
      control={control}
      options={options.map((value) => ({ value, label: value.replaceAll("_", " ") }))}
      value={asText(value ?? usual)}
      onChange={(chosen) => onChange(chosen === usual ? undefined : chosen)}
    />
  );
}

interface SwitchProps extends ValueProps {
  label: string;
  usual: boolean;
  problems?: FlowProblem[];
}

export function Switch({ label, usual, problems = [], value, onChange }: SwitchProps) {
  return (
    <div className="setting">
      <label className="setting-switch">
        <input
          type="checkbox"
          checked={typeof value === "boolean" ? value : usual}
          onChange={({ target }) => onChange(target.checked === usual ? undefined : target.checked)}
        />
        {label}
      </label>
      <Problems problems={problems} />
    </div>
  );
}
