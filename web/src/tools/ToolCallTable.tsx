import type { ReactNode } from "react";

import { api } from "../api/client";
import type { operations } from "../api/schema";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { Badge } from "../ui/Badge";
import { formatElapsed } from "../ui/format";
import { type Column, Table } from "../ui/Table";
import { Worded } from "../ui/Worded";

const COLUMNS: Column<Schemas["ToolCall"]>[] = [
  { title: "Tool", cell: ({ server, tool }) => `${server}.${tool}` },
  {
    title: "Agent",
    cell: ({ agent, caller }) => <AgentLink id={agent ?? caller} />,
    width: 10,
    isMinor: true,
  },
  { title: "State", cell: ({ state }) => <Badge word={state} />, width: 6.5 },
  {
    title: "Why",
    cell: ({ error, reason }) => (
      <p className="prose muted">
        <Worded message={error ?? reason ?? ""} />
      </p>
    ),
    isMinor: true,
  },
  {
    title: "Took",
    cell: ({ latency_ms }) => formatElapsed(latency_ms),
    width: 5,
    isAtEnd: true,
    isMinor: true,
  },
  { title: "When", cell: ({ at }) => <When at={at} />, width: 5, isAtEnd: true },
];

interface Props {
  filters: NonNullable<operations["tool_call_list"]["parameters"]["query"]>;
  empty: ReactNode;
}

export function ToolCallTable({ filters, empty }: Props) {
  const list = usePaged(["tool calls", filters], (paging, signal) =>
    api.GET("/v1/tool-calls", { params: { query: { ...paging, ...filters } }, signal }),
  );
  return (
    <Table
      label="Tool calls"
      list={list}
      columns={COLUMNS}
      keyOf={({ number }) => number}
      linkOf={({ number }) => ({
        to: "/audit-log",
        change: { kind: "tool", entry: String(number) },
      })}
      empty={empty}
    />
  );
}
