import type { AgentDetail } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import { CardTraits } from "./CardTraits";
import { Fact, FactSection } from "../ui/Facts";

const NO_CARD = "It has no card, and so no money, no tools, and only low-risk actions.";

/** Who the agent is and where it stands in the organisation. */
export function CardSection({ agent }: { agent: AgentDetail }) {
  return (
    <FactSection title="Card" note={agent.card_source ? agent.card?.description : NO_CARD}>
      <Fact label="Id">
        <code>{agent.id}</code>
      </Fact>
      <Fact label="Slug">{agent.slug !== agent.id && <code>{agent.slug}</code>}</Fact>
      <Fact label="Type">{agent.card?.type}</Fact>
      <Fact label="Role">{agent.role}</Fact>
      <Fact label="Team">{agent.team}</Fact>
      <Fact label="Owner">{agent.card?.owner}</Fact>
      <Fact label="Manager">{agent.reports_to && <AgentLink id={agent.reports_to} />}</Fact>
      <Fact label="Parent">{agent.parent && <AgentLink id={agent.parent} />}</Fact>
      <Fact label="Model">{agent.card?.model}</Fact>
      <Fact label="Flow">{agent.canvas && <a href={agent.canvas}>Open on the canvas</a>}</Fact>
      {agent.card && <CardTraits card={agent.card} />}
      <Fact label="UUID">
        <code>{agent.uuid}</code>
      </Fact>
    </FactSection>
  );
}
