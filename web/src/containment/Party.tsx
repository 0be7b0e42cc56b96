import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";

/** Someone or something that an effect reached. */
export function Party({ kind, name }: { kind: Schemas["PartyKind"]; name: string }) {
  if (kind === "agent") return <AgentLink id={name} />;
  return kind === "operators" ? "The operators" : `The ${kind} ${name}`;
}
