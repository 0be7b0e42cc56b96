import { ZapOff } from "lucide-react";

import type { Schemas } from "../api/types";
import { usePolicy } from "../live/usePolicy";
import { EmptyState } from "../ui/EmptyState";
import { formatCount, formatCountOf, formatDollars, formatDuration } from "../ui/format";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";

/** A tripped breaker is named by its place in the policy. */
type Breaker = Schemas["AgentBreaker"] & { number: number };

const COLUMNS: Column<Breaker>[] = [
  { title: "Breaker", cell: ({ number }) => number, width: 4.5 },
  {
    title: "Watches",
    cell: ({ agents }) => (
      <p className="prose">{agents?.length ? agents.join(", ") : "Every agent"}</p>
    ),
  },
  { title: "Trips beyond", cell: (it) => <p className="prose">{describeLimits(it)}</p> },
];

/** The policy's breakers, which set a switch without a person. */
export function Breakers() {
  const { data: policy, error } = usePolicy();
  const breakers = policy && (policy.breakers ?? []).map((it, at) => ({ ...it, number: at + 1 }));
  return (
    <Table
      label="Breakers"
      list={useShown(breakers, error)}
      columns={COLUMNS}
      keyOf={({ number }) => number}
      empty={
        <EmptyState
          icon={ZapOff}
          title="No breakers"
          command={String.raw`printf '\n[[breakers]]\nwindow = "1m"\nrepeats = 20\n' >> policy.toml`}
        >
          <p>
            A breaker freezes an agent that loops or spends too fast. Run this in the fleet folder.
          </p>
        </EmptyState>
      }
    />
  );
}

function describeLimits({ repeats, acts, usd, window }: Breaker): string {
  const limits = [
    repeats != null && `${formatCount(repeats)} of the same act`,
    acts != null && formatCountOf(acts, "act"),
    usd != null && formatDollars(usd),
  ];
  return `${limits.filter(Boolean).join(" or ")} in ${formatDuration(window * 1000)}`;
}
