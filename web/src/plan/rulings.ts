import type { Schemas } from "../api/types";

/** What each of the gate's rulings means for an act. */
export const RULINGS: Record<Schemas["Ruling"], string> = {
  allow: "allowed",
  escalate: "escalated",
  ask_human: "held for a person",
  deny: "denied",
};
