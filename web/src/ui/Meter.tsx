import "./Meter.css";

import type { Tone } from "./Badge";

/** A share of a whole, as a bar and a percentage. */
export function Meter({ part, whole, tone }: { part: number; whole: number; tone: Tone }) {
  const percent = whole > 0 ? Math.floor((100 * part) / whole) : 100;
  return (
    <span className="meter" data-tone={tone}>
      <span className="meter-track">
        <span style={{ width: `${Math.min(percent, 100)}%` }} />
      </span>
      <span>{percent}%</span>
    </span>
  );
}
