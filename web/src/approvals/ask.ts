import type { Schemas } from "../api/types";
import { formatDollars } from "../ui/format";

/** What is asked, as the end of a sentence that begins with the agent's name. */
export function describeAsk({ message, act, call, tool_call, step }: Schemas["Approval"]): string {
  const amount = act.amount_usd ? ` for ${formatDollars(act.amount_usd)}` : "";
  if (tool_call) return `asks to use ${message.subtype}${amount}`;
  if (step) return `asks to go on at its step ${step}${amount}`;
  if (call) return `asks to call ${act.calls ?? message.to ?? "an agent"}${amount}`;
  return `asks to send ${message.subtype}${amount}`;
}
