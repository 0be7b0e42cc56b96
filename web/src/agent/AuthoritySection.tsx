import type { Card } from "../api/types";
import { formatDollars } from "../ui/format";
import { Fact, FactSection, ListFact } from "./Facts";

/** What the agent may do without asking anyone. */
export function AuthoritySection({ card: { authority, allowedTools, skills } }: { card: Card }) {
  return (
    <FactSection title="Authority">
      <Fact label="Money">
        {/* A negative ceiling means no financial authority, never an unlimited one. */}
        {authority.maxAutonomousDollars < 0
          ? "None"
          : `Up to ${formatDollars(authority.maxAutonomousDollars)}`}
      </Fact>
      <Fact label="Risk">Up to {authority.maxRiskTier}</Fact>
      <ListFact label="May change" values={authority.canModify} whenEmpty="Nothing" />
      <ListFact label="Never changes" values={authority.cannotModify} />
      <ListFact label="Needs approval" values={authority.requiresApprovalFor} />
      <ListFact label="Tools" values={allowedTools} whenEmpty="None" />
      <ListFact label="Skills" values={skills} />
    </FactSection>
  );
}
