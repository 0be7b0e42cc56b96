import { NotebookText } from "lucide-react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { type Column, Table } from "../ui/Table";

const COLUMNS: Column<Schemas["NoteSummary"]>[] = [
  {
    title: "Note",
    cell: ({ title, stale }) => (
      <>
        {title} {stale && <Badge word="stale" />}
      </>
    ),
  },
  {
    title: "Tags",
    cell: ({ tags }) => <span className="muted">{tags.join(", ")}</span>,
    width: 14,
    isMinor: true,
  },
  { title: "Author", cell: ({ author }) => <AgentLink id={author} />, width: 10, isMinor: true },
  {
    title: "Changed",
    cell: ({ updated_at }) => <When at={updated_at} />,
    width: 5.5,
    isAtEnd: true,
  },
];

export function Notes() {
  const tag = useTyped("tag");
  const filters = { title_contains: useTyped("title"), tag: tag ? [tag] : undefined };
  const list = usePaged(
    ["notes", filters],
    (paging, signal) =>
      api.GET("/v1/notes", { params: { query: { ...paging, ...filters } }, signal }),
    { on: ["note", "board"] },
  );
  return (
    <>
      <Filters names={["title", "tag"]}>
        <TextFilter name="title" />
        <TextFilter name="tag" />
      </Filters>
      <Table
        label="Notes"
        list={list}
        columns={COLUMNS}
        keyOf={({ id }) => id}
        linkOf={({ id }) => ({ change: { note: id, task: "" } })}
        current={useParameter("note")}
        empty={
          <EmptyState
            icon={NotebookText}
            title="No notes"
            command="fleetbook note write 'How we deploy' --file deploy.md"
          >
            <p>Notes hold what agents should know beyond one task.</p>
          </EmptyState>
        }
      />
    </>
  );
}
