import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";

import { asFields, freeName, unlessEmpty, withField, withFieldRenamed } from "../document/flow";
import { IconButton } from "../IconButton";
import { NameInput } from "./NameInput";
import type { ValueProps } from "./scope";

interface Props extends ValueProps {
  noun: string;
  /** The value of a new row, and of one that is emptied. */
  blank: unknown;
  /** Names that can be added with one press. */
  suggested?: string[];
  children: (name: string, value: unknown, onChange: (value: unknown) => void) => ReactNode;
}

/** Edits a map: its names here, and each value through `children`. */
export function NamedRows({ noun, blank, suggested = [], value, onChange, children }: Props) {
  const rows = asFields(value);
  const set = (name: string, value: unknown) => onChange(unlessEmpty(withField(rows, name, value)));

  return (
    <>
      {Object.entries(rows).map(([name, value], index) => (
        // Keyed by place, so that a row keeps the focus when it is renamed.
        <div key={index} className="setting-card">
          <div className="setting-line">
            <NameInput
              control={{ "aria-label": `Name of ${noun} ${index + 1}` }}
              name={name}
              among={rows}
              onRename={(to) => onChange(withFieldRenamed(rows, name, to))}
            />
            <IconButton icon={X} label={`Remove ${name}`} onClick={() => set(name, undefined)} />
          </div>
          {children(name, value, (value) => set(name, value === undefined ? blank : value))}
        </div>
      ))}
      <div className="setting-chips">
        {suggested
          .filter((name) => !Object.hasOwn(rows, name))
          .map((name) => (
            <AddButton key={name} onClick={() => set(name, blank)}>
              <code>{name}</code>
            </AddButton>
          ))}
        <AddButton onClick={() => set(freeName(noun, rows), blank)}>Add {noun}</AddButton>
      </div>
    </>
  );
}

export function AddButton({ onClick, children }: { onClick: () => void; children: ReactNode }) {
  return (
    <button type="button" className="button quiet setting-add" onClick={onClick}>
      <Plus />
      <span>{children}</span>
    </button>
  );
}
