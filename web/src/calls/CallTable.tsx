import type { ReactNode } from "react";

import { api } from "../api/client";
import type { operations } from "../api/schema";
import { When } from "../live/Age";
import { AgentLink, AgentLinks, AgentName } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { itemPath } from "../ui/address";
import { Badge } from "../ui/Badge";
import { formatCost, formatElapsed, formatTokens } from "../ui/format";
import { type Column, Table } from "../ui/Table";
import type { Call } from "./calls";

const COLUMNS: Column<Call>[] = [
  { title: "Agent", cell: (call) => <Callee {...call} /> },
  { title: "State", cell: ({ state }) => <Badge word={state} />, width: 6 },
  { title: "Called by", cell: (call) => <Caller {...call} />, isMinor: true },
  {
    title: "Tokens",
    cell: ({ usage }) => formatTokens(usage),
    width: 5.5,
    isAtEnd: true,
    isMinor: true,
  },
  {
    title: "Cost",
    cell: ({ cost_usd }) => formatCost(cost_usd),
    width: 6,
    isAtEnd: true,
    isMinor: true,
  },
  {
    title: "Took",
    cell: ({ duration_ms }) => formatElapsed(duration_ms),
    width: 4.5,
    isAtEnd: true,
  },
  { title: "When", cell: ({ created_at }) => <When at={created_at} />, width: 5, isAtEnd: true },
];

interface Props {
  filters: NonNullable<operations["execution_list"]["parameters"]["query"]>;
  /** Shows only this many, with no way to more. */
  most?: number;
  empty: ReactNode;
}

export function CallTable({ filters, most, empty }: Props) {
  const list = usePaged(
    ["calls", filters],
    (paging, signal) =>
      api.GET("/v1/executions", { params: { query: { ...paging, ...filters } }, signal }),
    { limit: most },
  );
  return (
    <Table
      label="Calls"
      list={most ? { ...list, more: undefined } : list}
      columns={COLUMNS}
      keyOf={({ id }) => id}
      linkOf={({ id }) => ({ to: itemPath("calls", id) })}
      empty={empty}
    />
  );
}

/** A call to a model is recorded under the agent that asked it. */
export function Callee({ agent, fleet_model }: Call) {
  return (
    <>
      <AgentName id={agent} />
      {fleet_model && <span className="muted"> asks {fleet_model}</span>}
    </>
  );
}

export function Caller({ chain, caller }: Call) {
  return chain.length > 0 ? <AgentLinks ids={chain} between=" › " /> : <AgentLink id={caller} />;
}
