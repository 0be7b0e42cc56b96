import { Inbox } from "lucide-react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { EmptyState } from "../ui/EmptyState";
import { type Column, Table } from "../ui/Table";

const COLUMNS: Column<Schemas["Message"]>[] = [
  { title: "Message", cell: ({ subtype }) => subtype },
  { title: "From", cell: ({ from }) => <AgentLink id={from} /> },
  {
    title: "Payload",
    cell: ({ payload }) => <code className="muted">{JSON.stringify(payload)}</code>,
    width: 28,
    isMinor: true,
  },
  { title: "When", cell: ({ sent_at }) => <When at={sent_at} />, width: 5, isAtEnd: true },
];

/** The mail that the agent has yet to acknowledge. */
export function AgentInbox({ id }: { id: string }) {
  const list = usePaged(["inbox", id], (query, signal) =>
    api.GET("/v1/agents/{id}/inbox", { params: { path: { id }, query }, signal }),
  );
  return (
    <Table
      label="Inbox"
      list={list}
      columns={COLUMNS}
      keyOf={({ number }) => number}
      linkOf={({ number }) => ({ to: "/message-log", change: { entry: String(number) } })}
      empty={
        <EmptyState
          icon={Inbox}
          title="Its inbox is empty"
          command="fleetbook send --to AGENT --subtype greeting"
        >
          <p>A message stays here until the agent acknowledges it.</p>
        </EmptyState>
      }
    />
  );
}
