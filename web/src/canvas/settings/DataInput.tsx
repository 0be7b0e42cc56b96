import { Braces } from "lucide-react";
import { useState } from "react";

import { asText, unlessEmpty } from "../document/flow";
import { IconButton } from "../IconButton";
import type { ControlProps } from "./scope";
import { TemplateInput } from "./TemplateInput";

/** A template, or at the press of a button any JSON value. */
export function DataInput({ control, value, onChange }: ControlProps) {
  const [wantsJson, setWantsJson] = useState(false);
  const isJson = wantsJson || (value !== undefined && typeof value !== "string");

  function toggle() {
    setWantsJson(!isJson);
    onChange(isJson ? unlessEmpty(asText(value)) : (parse(asText(value)) ?? { value }).value);
  }

  return (
    <div className="setting-line">
      {isJson ? (
        <JsonInput
          control={control}
          value={value}
          onChange={(value) => {
            setWantsJson(true);
            onChange(value);
          }}
        />
      ) : (
        <TemplateInput control={control} value={value} onChange={onChange} />
      )}
      <IconButton icon={Braces} label="Write as JSON" aria-pressed={isJson} onClick={toggle} />
    </div>
  );
}

/** Text that does not parse has no place in the document, so it is held here until it does. */
export function JsonInput({ control, value, onChange }: ControlProps) {
  const [typed, setTyped] = useState<string>();
  const isBroken = typed !== undefined && !parse(typed);
  return (
    <div className="setting">
      <textarea
        {...control}
        className="field code"
        spellCheck={false}
        aria-invalid={isBroken || control["aria-invalid"]}
        value={typed ?? (value === undefined ? "" : JSON.stringify(value, null, 2))}
        onChange={({ target }) => {
          setTyped(target.value);
          const parsed = parse(target.value);
          if (parsed) onChange(parsed.value);
        }}
        onBlur={() => !isBroken && setTyped(undefined)}
      />
      {isBroken && <p className="setting-note">This is not JSON yet, so its last value stands.</p>}
    </div>
  );
}

function parse(text: string): { value: unknown } | undefined {
  try {
    return { value: text.trim() === "" ? undefined : JSON.parse(text) };
  } catch {
    return undefined;
  }
}
