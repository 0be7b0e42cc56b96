import { api } from "../api/client";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { useItem } from "../live/useItem";
import { pushQuery } from "../ui/address";
import { Fact, FactSection, ListFact, PlainSection } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { SidePanel } from "../ui/SidePanel";
import { TaskLink } from "./TaskLink";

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
