import "./Timeline.css";

import type { ReactNode } from "react";

import { When } from "../live/Age";
import type { Tone } from "./Badge";

interface Moment {
  at: string;
  tone?: Tone;
  what: ReactNode;
}

/** Things that happened, in the order given. */
export function Timeline({ label, moments }: { label: string; moments: Moment[] }) {
  return (
    <ol className="timeline" aria-label={label}>
      {moments.map(({ at, tone = "neutral", what }, index) => (
        <li key={index} data-tone={tone}>
          <div>{what}</div>
          <When at={at} />
        </li>
      ))}
    </ol>
  );
}
