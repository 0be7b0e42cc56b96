import { useState } from "react";

import type { Fields } from "../document/flow";
import type { Control } from "./scope";

interface Props {
  control: Control;
  name: string;
  /** The map in which the name is a key. */
  among: Fields;
  onRename: (name: string) => void;
}

/** Renames a key on Enter or on leaving, since a half-typed name might be another key's. */
export function NameInput({ control, name, among, onRename }: Props) {
  const [typed, setTyped] = useState<string>();
  const wanted = (typed ?? name).trim();
  const isTaken = wanted !== name && Object.hasOwn(among, wanted);

  function commit() {
    if (typed !== undefined && wanted && wanted !== name && !isTaken) onRename(wanted);
    setTyped(undefined);
  }

  return (
    <div className="setting">
      <input
        {...control}
        className="field code"
        autoComplete="off"
        spellCheck={false}
        aria-invalid={isTaken || control["aria-invalid"]}
        value={typed ?? name}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => {
          if (key === "Enter" && !isTaken) commit();
          if (key === "Escape") setTyped(undefined);
        }}
      />
      {isTaken && (
        <p className="setting-note" role="alert">
          That name is taken.
        </p>
      )}
    </div>
  );
}
