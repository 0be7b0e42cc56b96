import "./SidePanel.css";

import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";

import { isTaken, useKeys } from "./keyboard";
import { useReturnFocus } from "./useReturnFocus";

interface Props {
  label: string;
  title: string;
  subtitle?: string | null;
  picture?: ReactNode;
  mark?: ReactNode;
  actions?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** The details of one thing. It is not modal: the list beside it stays usable. */
export function SidePanel(props: Props) {
  const { label, title, subtitle, picture, mark, actions, onClose, children } = props;
  const heading = useRef<HTMLHeadingElement>(null);

  useReturnFocus();
  useKeys((event) => {
    if (event.key === "Escape" && !isTaken(event)) onClose();
  });
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);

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
      {actions && <div className="cluster">{actions}</div>}
      {children}
    </aside>
  );
}
