import "./TemplateInput.css";

import { type KeyboardEvent, use, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { asText, unlessEmpty } from "../document/flow";
import { complete, completionsAt } from "./completion";
import { type ControlProps, ScopeContext } from "./scope";

/** Text in which `{{` offers the variables that its step may use. */
export function TemplateInput({
  control,
  value,
  onChange,
  isLong,
}: ControlProps & { isLong?: boolean }) {
  const { variables } = use(ScopeContext);
  const field = useRef<HTMLTextAreaElement>(null);
  const list = useId();
  // Set by typing only, so that moving through a text does not open the list.
  const [caret, setCaret] = useState<number>();
  const [place, setPlace] = useState(0);

  const text = asText(value);
  const names = caret === undefined ? [] : completionsAt(text, caret, variables);
  const active = names[place] ?? names[0];

  function accept(name: string) {
    const completed = complete(text, caret ?? text.length, name);
    flushSync(() => {
      onChange(completed.text);
      setCaret(undefined);
    });
    field.current?.setSelectionRange(completed.caret, completed.caret);
  }

  function steer(event: KeyboardEvent) {
    if (active === undefined || event.nativeEvent.isComposing) return;
    if (event.key === "ArrowDown") setPlace((place + 1) % names.length);
    else if (event.key === "ArrowUp") setPlace((place + names.length - 1) % names.length);
    else if (event.key === "Enter" || event.key === "Tab") accept(active);
    else if (event.key === "Escape") setCaret(undefined);
    else return;
    event.preventDefault();
  }

  return (
    <div className="template-input">
      <textarea
        {...control}
        ref={field}
        className={isLong ? "field long" : "field"}
        rows={isLong ? 4 : 1}
        value={text}
        aria-autocomplete="list"
        aria-controls={active && list}
        aria-activedescendant={active && list + active}
        onChange={({ target }) => {
          onChange(unlessEmpty(target.value));
          setCaret(target.selectionStart);
          setPlace(0);
        }}
        onSelect={({ currentTarget }) =>
          setCaret((at) => (at === currentTarget.selectionStart ? at : undefined))
        }
        onBlur={() => setCaret(undefined)}
        onKeyDown={steer}
      />
      {active && (
        // Pressing on the list must not take the focus, which would close it before the click.
        <ul
          id={list}
          role="listbox"
          aria-label="Variables"
          tabIndex={-1}
          onMouseDown={(event) => event.preventDefault()}
        >
          {names.map((name) => (
            <li
              key={name}
              id={list + name}
              ref={name === active ? bringIntoView : undefined}
              role="option"
              aria-selected={name === active}
              onClick={() => accept(name)}
            >
              {name}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
