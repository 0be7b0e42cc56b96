import type { Pause, StepRecord } from "../../api/types";
import type { Frame } from "./streamCall";

/** One call of the test chat: what was sent, and all that has come back. */
export interface Turn {
  said: string;
  /** Whether it answers the question of the turn before, whose run it carries on. */
  isDecision: boolean;
  answer: string;
  steps: StepRecord[];
  pause?: Pause;
  error?: string;
  isOver: boolean;
}

export function withFrame(turn: Turn, { choices, step, pause, error }: Frame): Turn {
  if (step) return { ...turn, steps: withStep(turn.steps, step) };
  if (pause) return { ...turn, pause };
  if (error) return { ...turn, error: error.message };
  return { ...turn, answer: turn.answer + (choices?.[0]?.delta?.content ?? "") };
}

/** Closes a turn. A step that was still running will never be heard of again. */
export function ended(turn: Turn, error?: string): Turn {
  const steps = turn.steps.map((step) =>
    step.state === "running" ? { ...step, state: "failed" as const } : step,
  );
  return { ...turn, steps, error: turn.error ?? error, isOver: true };
}

/** By step id, how each step last fared in the latest run, which may span several turns. */
export function latestRuns(turns: Turn[]): Map<string, StepRecord> {
  const run = turns.slice(turns.findLastIndex(({ isDecision }) => !isDecision));
  return new Map(run.flatMap(({ steps }) => steps).map((step) => [step.id, step]));
}

/** A step's end replaces its start. In a loop the same step starts again, and is added. */
function withStep(steps: StepRecord[], step: StepRecord): StepRecord[] {
  const started = steps.findLastIndex(({ id, state }) => id === step.id && state === "running");
  return started < 0 ? [...steps, step] : steps.with(started, step);
}
