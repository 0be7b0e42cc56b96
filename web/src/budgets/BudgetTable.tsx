import type { ReactNode } from "react";

import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import { Meter } from "../ui/Meter";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { describeUse, formatIn, useBudgets } from "./budgets";

type Line = Schemas["BudgetLine"];

const COLUMNS: Column<Line>[] = [
  { title: "Account", cell: (line) => <Account {...line} /> },
  { title: "Each", cell: ({ period }) => period, width: 4 },
  { title: "Spent", cell: describeUse, isMinor: true },
  {
    title: "Held for calls",
    cell: ({ unit, held }) => held > 0 && formatIn(unit, held),
    width: 9,
    isMinor: true,
  },
  {
    title: "Used",
    cell: (line) => <Meter part={line.spent} whole={line.limit} tone={toneOf(line)} />,
  },
];

/** Limits, the fullest first. */
export function BudgetTable({ agent, empty }: { agent?: string; empty: ReactNode }) {
  const { items, error } = useBudgets(agent);
  return (
    <Table
      label="Limits"
      list={useShown(
        items?.toSorted((a, b) => shareOf(b) - shareOf(a)),
        error,
      )}
      columns={COLUMNS}
      keyOf={({ scope, name, period, unit }) => [scope, period, unit, name].join(" ")}
      empty={empty}
    />
  );
}

function Account({ scope, name }: Line) {
  const isAgent = scope === "agent" || scope === "subtree";
  return (
    <>
      {isAgent ? <AgentLink id={name} /> : name} <span className="chip">{scope}</span>
    </>
  );
}

function shareOf({ spent, limit }: Line): number {
  return limit > 0 ? spent / limit : 1;
}

function toneOf(line: Line) {
  if (shareOf(line) >= 1) return "bad";
  return line.is_near ? "warning" : "active";
}
