import "./RunMark.css";

import { CircleCheck, CirclePause, CircleX, LoaderCircle } from "lucide-react";

import type { StepRecord } from "../../api/types";
import { formatElapsed } from "../../ui/format";

const MARKS = {
  running: { icon: LoaderCircle, word: "Running" },
  finished: { icon: CircleCheck, word: "Finished" },
  failed: { icon: CircleX, word: "Failed" },
  paused: { icon: CirclePause, word: "Waiting" },
};

/** How a step fared, as a colour, a shape and a word. Once it has finished, its time says more. */
export function RunMark({ run: { state, duration_ms } }: { run: StepRecord }) {
  const { icon: Icon, word } = MARKS[state];
  const time = state === "finished" && duration_ms != null && formatElapsed(duration_ms);
  return (
    <span className="run-mark" data-run={state}>
      <Icon />
      <span className={time ? "visually-hidden" : undefined}>{word} </span>
      {time}
    </span>
  );
}
