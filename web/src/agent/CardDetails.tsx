import type { AgentSummary, CardView } from "../api/types";
import { formatCountOf } from "../ui/format";
import { PlainText } from "../ui/PlainText";
import { AuthoritySection } from "./AuthoritySection";
import { Fact, FactSection, FoldedSection, ListFact } from "../ui/Facts";
import { FieldFacts } from "../ui/FieldFacts";
import { OriginSection } from "./OriginSection";

/** The parts of a card that read the same on the roster and in the library. */
export function CardDetails({ view }: { view: CardView & Pick<AgentSummary, "card_source"> }) {
  const { card, card_inert: inert = {} } = view;
  if (!card) return null;
  const endpoints = Object.entries(card.endpoints ?? {}).filter(([, address]) => address != null);
  const kept = card.original?.fields ?? {};
  const keptCount = Object.keys(kept).length;

  return (
    <>
      <AuthoritySection card={card} />
      {endpoints.length > 0 && (
        <FactSection title="Endpoints">
          <FieldFacts fields={Object.fromEntries(endpoints)} />
        </FactSection>
      )}
      {card.runtime && (
        <FactSection title="Calls">
          <FieldFacts fields={{ ...card.runtime }} />
        </FactSection>
      )}
      {card.budget && (
        <FactSection title="Budget">
          <FieldFacts fields={{ ...card.budget }} />
        </FactSection>
      )}
      <FactSection
        title="Harness tools"
        note="What the program that runs it provides. These grant nothing in Fleetbook."
      >
        {card.tools ? (
          <ListFact label="Declared" values={card.tools} whenEmpty="None" />
        ) : (
          <Fact label="Declared">Not stated</Fact>
        )}
        <ListFact label="Disallowed" values={card.disallowedTools} />
      </FactSection>
      {Object.keys(inert).length > 0 && (
        <FactSection
          title="Asked for, without effect"
          note="A scanned file only describes its agent. An overlay card in the fleet folder can give it authority and tools."
        >
          <FieldFacts fields={inert} />
        </FactSection>
      )}
      <OriginSection view={view} />
      {keptCount > 0 && (
        <FoldedSection title="Other fields" hint={formatCountOf(keptCount, "field")}>
          <p className="muted">Kept from the file as written. They have no effect.</p>
          <dl className="stacked">
            <FieldFacts fields={kept} />
          </dl>
        </FoldedSection>
      )}
      {card.instructions && (
        <FoldedSection
          title="Instructions"
          hint={formatCountOf(card.instructions.trimEnd().split("\n").length, "line")}
        >
          <PlainText text={card.instructions} />
        </FoldedSection>
      )}
    </>
  );
}
