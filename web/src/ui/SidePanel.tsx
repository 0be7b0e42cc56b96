import "./SidePanel.css";

import { X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";

interface Props {
  label: string;
  title: string;
  subtitle?: string | null;
  picture?: ReactNode;
  mark?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** The details of one thing. It is not modal: the list beside it stays usable. */
export function SidePanel({ label, title, subtitle, picture, mark, onClose, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);

  const closeOnEscape = useEffectEvent((event: KeyboardEvent) => {
    // In the search box, Escape clears the text.
    if (event.key === "Escape" && !(event.target instanceof HTMLInputElement)) onClose();
  });
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    const listener = (event: KeyboardEvent) => closeOnEscape(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <aside className="side-panel" aria-label={label} tabIndex={0}>
      <header>
        {picture}
        <div>
          <h2 ref={heading} tabIndex={-1}>
            {title}
          </h2>
          {subtitle && <p className="muted">{subtitle}</p>}
        </div>
        {mark}
        <button className="icon-button" aria-label="Close" title="Close (Esc)" onClick={onClose}>
          <X />
        </button>
      </header>
      {children}
    </aside>
  );
}
