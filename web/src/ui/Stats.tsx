import "./Stats.css";

import type { ReactNode } from "react";

/** A row of figures. */
export function Stats({ figures }: { figures: Record<string, ReactNode> }) {
  return (
    <dl className="stats box">
      {Object.entries(figures).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value ?? "–"}</dd>
        </div>
      ))}
    </dl>
  );
}
