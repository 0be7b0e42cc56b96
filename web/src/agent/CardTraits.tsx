import type { Card } from "../api/types";
import { Fact, ListFact } from "../ui/Facts";

const TIERS = new Map([
  ["A", "A: plans and checks"],
  ["B", "B: executes"],
]);

/** The facts that say what a card's agent is for. */
export function CardTraits({ card }: { card: Card }) {
  return (
    <>
      <Fact label="Tier">{card.tier && (TIERS.get(card.tier) ?? card.tier)}</Fact>
      <ListFact label="Capabilities" values={card.capabilities} />
      <ListFact label="Domains" values={card.domains} />
      <ListFact label="Tags" values={card.tags} />
      <ListFact label="Skills" values={card.skills} />
    </>
  );
}
