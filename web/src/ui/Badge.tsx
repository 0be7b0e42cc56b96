import "./Badge.css";

import { formatWord } from "./format";

export type Tone = "good" | "active" | "warning" | "bad" | "neutral";

/** The API's words for states, by what they mean to a person. Any other word is neutral. */
const WORDS: Record<Exclude<Tone, "neutral">, string> = {
  good: `alive allow applied approved called completed delivered done finished healthy kept
    offered pass succeeded`,
  active: "executing new open planning review route running started work",
  warning: `ask_human asked changed escalate escalated gate high needs_work paused pending resting
    unconfirmed validated waiting`,
  bad: `block blocked critical denied deny disabled failed frozen lapsed refused revoked timed_out
    unhealthy`,
};

const TONES = new Map(
  Object.entries(WORDS).flatMap(([tone, words]) =>
    words.split(/\s+/).map((word) => [word, tone as Tone] as const),
  ),
);

export function toneOf(word: string): Tone {
  return TONES.get(word) ?? "neutral";
}

/** A state, as a word in its colour. */
export function Badge({ word, tone = toneOf(word) }: { word: string; tone?: Tone }) {
  return (
    <span className="badge" data-tone={tone}>
      {formatWord(word)}
    </span>
  );
}
