import type { Card } from "../api/types";
import { formatDollars } from "../ui/format";
import { Fact, FactSection, ListFact } from "../ui/Facts";

/** What the agent may do without asking anyone. */
export function AuthoritySection({ card }: { card: Card }) {
  const { authority, allowedTools, toolCallsPerMinute, toolSearch, delegates, autonomous } = card;
  // What a card leaves out is the least authority. A negative ceiling is none, never unlimited.
  const dollars = authority?.maxAutonomousDollars ?? -1;

  return (
    <FactSection title="Authority">
      <Fact label="Money">{dollars < 0 ? "None" : `Up to ${formatDollars(dollars)}`}</Fact>
      <Fact label="Risk">Up to {authority?.maxRiskTier ?? "low"}</Fact>
      <ListFact label="May change" values={authority?.canModify} whenEmpty="Nothing" />
      <ListFact label="Never changes" values={authority?.cannotModify} />
      <ListFact label="Needs approval" values={authority?.requiresApprovalFor} />
      <ListFact label="Tools" values={allowedTools} whenEmpty="None" />
      <ListFact label="Models" values={card.allowedModels} />
      <Fact label="Tool calls">{toolCallsPerMinute && `Up to ${toolCallsPerMinute} a minute`}</Fact>
      <Fact label="Tool search">{toolSearch && "In place of the list of its tools"}</Fact>
      {delegates && <ListFact label="May call" values={delegates} whenEmpty="Nobody" />}
      <Fact label="Autonomous">
        {autonomous && "Calls others and uses tools without being called"}
      </Fact>
    </FactSection>
  );
}
