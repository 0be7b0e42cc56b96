import { ChevronDown, X } from "lucide-react";

import { IconButton } from "../IconButton";
import type { Control } from "./scope";

export interface Option {
  value: string;
  label?: string;
}

interface Props<Value> {
  control: Control;
  options: Option[];
  value: Value;
  onChange: (value: Value) => void;
}

/** The control's placeholder names the empty choice. A value that is not on offer still shows. */
export function Select({
  control: { placeholder, ...control },
  options,
  value,
  onChange,
}: Props<string>) {
  const offered =
    placeholder === undefined ? options : [{ value: "", label: placeholder }, ...options];
  const all = offered.some((option) => option.value === value) ? offered : [{ value }, ...offered];
  return (
    <span className="setting-select">
      <select
        {...control}
        className={value ? "field" : "field muted"}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      >
        {all.map(({ value, label }) => (
          <option key={value} value={value}>
            {label ?? value}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}

export function MultiSelect({ control, options, value: chosen, onChange }: Props<string[]>) {
  return (
    <div className="setting-chips">
      {chosen.map((value, index) => (
        <span key={index} className="setting-chip">
          <span className="truncate">{value}</span>
          <IconButton
            icon={X}
            label={`Remove ${value}`}
            onClick={() => onChange(chosen.toSpliced(index, 1))}
          />
        </span>
      ))}
      <Select
        control={control}
        options={options.filter(({ value }) => !chosen.includes(value))}
        value=""
        onChange={(value) => onChange([...chosen, value])}
      />
    </div>
  );
}
