import type { AgentSummary, CardView } from "../api/types";
import { Fact, FactSection } from "../ui/Facts";

const SOURCES: Record<NonNullable<AgentSummary["card_source"]>, string> = {
  file: "A file in the fleet folder",
  scan: "A file in a scanned folder",
  api: "Written through the API",
  spawn: "Made when it was spawned",
  instance: "Shared with its parent, as another instance",
};

const FORMATS: Record<NonNullable<CardView["card_format"]>, string> = {
  card: "Fleetbook card",
  fiche: "MultiAgentOS fiche",
  claude: "Claude Code agent",
  copilot: "Copilot agent",
  gemini: "Gemini agent",
  opencode: "OpenCode agent",
  codex: "Codex agent",
  a2a: "A2A agent card",
};

const PARTIAL = "Your key may not see this card’s instructions, endpoints, other fields or paths.";

/** Where a card came from. */
export function OriginSection({ view }: { view: CardView & Pick<AgentSummary, "card_source"> }) {
  return (
    <FactSection title="Origin" note={view.card_is_partial ? PARTIAL : undefined}>
      <Fact label="Source">{view.card_source && SOURCES[view.card_source]}</Fact>
      <Fact label="Format">{view.card_format && FORMATS[view.card_format]}</Fact>
      <Fact label="File">{view.card_path && <code>{view.card_path}</code>}</Fact>
      <Fact label="Overlay">{view.card_overlay && <code>{view.card_overlay}</code>}</Fact>
    </FactSection>
  );
}
