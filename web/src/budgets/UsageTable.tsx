import type { ReactNode } from "react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import { useWholeList } from "../live/useWholeList";
import { formatCost, formatCount, formatTokens, formatWord } from "../ui/format";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";

type Row = Schemas["UsageRow"];

const POLL_MS = 10_000;

const FIGURES: Column<Row>[] = [
  { title: "Calls", cell: ({ calls }) => formatCount(calls), width: 5.5, isAtEnd: true },
  {
    title: "Failed",
    cell: ({ failed }) => formatCount(failed),
    width: 6,
    isAtEnd: true,
    isMinor: true,
  },
  {
    title: "Tokens",
    cell: ({ usage }) => formatTokens(usage),
    width: 8,
    isAtEnd: true,
    isMinor: true,
  },
  {
    title: "Committed",
    cell: ({ amount_usd }) => formatCost(amount_usd),
    width: 8,
    isAtEnd: true,
    isMinor: true,
  },
  { title: "Cost", cell: costOf, width: 7.5, isAtEnd: true },
];

interface Props {
  by: "agent" | "team" | "day";
  agent?: string;
  empty: ReactNode;
}

/** The last thirty days: the newest day first, or the costliest agent or team. */
export function UsageTable({ by, agent, empty }: Props) {
  const { items, error } = useWholeList(
    ["usage", by, agent],
    (paging, signal) =>
      api.GET("/v1/usage", { params: { query: { ...paging, by, agent } }, signal }),
    { everyMs: POLL_MS },
  );
  const rows = items?.toSorted((a, b) =>
    by === "day"
      ? b.name.localeCompare(a.name)
      : (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || b.calls - a.calls,
  );
  const nameOf = ({ name }: Row) => (by === "agent" ? <AgentLink id={name} /> : name || "No team");

  return (
    <Table
      label={`Usage by ${by}`}
      list={useShown(rows, error)}
      columns={[{ title: formatWord(by), cell: nameOf }, ...FIGURES]}
      keyOf={({ name }) => name}
      empty={empty}
    />
  );
}

/** With calls of unknown cost among them, the sum is only a floor. */
function costOf({ cost_usd, unpriced }: Row): string {
  return `${unpriced > 0 && cost_usd != null ? "over " : ""}${formatCost(cost_usd)}`;
}
