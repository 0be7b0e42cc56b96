import { NotebookText } from "lucide-react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { useItem } from "../live/useItem";
import { usePaged } from "../live/useLive";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { pushQuery, useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Fact, FactSection, ListFact, PlainSection } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { SidePanel } from "../ui/SidePanel";
import { type Column, Table } from "../ui/Table";
import { TaskLink } from "./TaskLink";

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

export function NotePanel({ id }: { id: string }) {
  // Each reading is counted and logged, so a note is not polled.
  const answer = useItem(
    "note",
    id,
    (signal) => api.GET("/v1/notes/{id}", { params: { path: { id } }, signal }),
    { on: ["note"], everyMs: 0 },
  );
  return (
    <SidePanel
      label="Note details"
      title={answer.data?.title ?? "Note"}
      subtitle={answer.data?.path}
      onClose={() => pushQuery({ note: "" })}
    >
      <Loaded from={answer}>
        {(note) => (
          <>
            <PlainSection title="Text">
              <p className="prose">{note.content}</p>
            </PlainSection>
            <FactSection title="About">
              <Fact label="Author">
                <AgentLink id={note.author} />
              </Fact>
              <Fact label="Changed">
                <When at={note.updated_at} />
              </Fact>
              <Fact label="Version">{note.version}</Fact>
              <Fact label="From the task">
                {note.source_task && <TaskLink id={note.source_task} />}
              </Fact>
              <Fact label="Source">{note.source_url}</Fact>
              <ListFact label="Tags" values={note.tags} />
            </FactSection>
          </>
        )}
      </Loaded>
    </SidePanel>
  );
}
