import type { Schemas } from "../api/types";
import { Badge } from "../ui/Badge";
import { Fact, ListFact } from "../ui/Facts";
import { formatDollars } from "../ui/format";

/** An act as the gate saw it. */
export function ActFacts({ act }: { act: Schemas["Act"] }) {
  return (
    <>
      <ListFact label="Act" values={act.names} />
      <Fact label="Risk">
        <Badge word={act.risk} />
      </Fact>
      <Fact label="Amount">{act.amount_usd != null && formatDollars(act.amount_usd)}</Fact>
      <ListFact label="Changes" values={act.modifies} />
    </>
  );
}
