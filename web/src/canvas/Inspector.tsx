import "./Inspector.css";

import { type KeyboardEvent, type ReactNode, useId } from "react";

const TABS = ["Settings", "Test", "Versions"] as const;
export type Tab = (typeof TABS)[number];

interface Props {
  tab: Tab;
  onTab: (tab: Tab) => void;
  /** A tab whose panel is `false` is not offered. */
  panels: Record<Tab, ReactNode>;
}

/** The column beside the graph. Hidden panels stay mounted, and so keep what was typed in them. */
export function Inspector({ tab: current, onTab, panels }: Props) {
  const id = useId();
  const tabs = TABS.filter((tab) => panels[tab] !== false);

  function moveOnArrow({ key }: KeyboardEvent) {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    const next = tabs.at((tabs.indexOf(current) + (key === "ArrowLeft" ? -1 : 1)) % tabs.length);
    if (!next) return;
    onTab(next);
    document.getElementById(id + next)?.focus();
  }

  return (
    // React Flow ignores keys pressed within `nokey`, so Backspace here deletes no step.
    <section className="inspector nokey" aria-label="Inspector">
      <div role="tablist" aria-label="Inspector" onKeyDown={moveOnArrow}>
        {tabs.map((tab) => (
          <button
            key={tab}
            id={id + tab}
            role="tab"
            aria-selected={tab === current}
            tabIndex={tab === current ? 0 : -1}
            onClick={() => onTab(tab)}
          >
            {tab}
          </button>
        ))}
      </div>
      {tabs.map((tab) => (
        <div
          key={tab}
          role="tabpanel"
          aria-labelledby={id + tab}
          tabIndex={0}
          hidden={tab !== current}
        >
          {panels[tab]}
        </div>
      ))}
    </section>
  );
}
