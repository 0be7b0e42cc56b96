import { Lightbulb } from "lucide-react";
import type { ReactNode } from "react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { EmptyState } from "../ui/EmptyState";
import { PlainSection } from "../ui/Facts";
import { Link } from "../ui/Link";
import { Listing } from "../ui/Loaded";
import { Timeline } from "../ui/Timeline";
import { TaskLink } from "./TaskLink";

const FINDINGS_AT_A_TIME = 25;

export function AllFindings() {
  const tag = useTyped("tag");
  const empty = (
    <EmptyState
      icon={Lightbulb}
      title="No findings"
      command="fleetbook finding post TASK 'The lexer drops tabs'"
    >
      <p>Agents post what they learn while they work on a task.</p>
    </EmptyState>
  );
  return (
    <>
      <Filters names={["tag"]}>
        <TextFilter name="tag" />
      </Filters>
      <Listing list={useFindings({ tag: tag ? [tag] : undefined })} empty={empty}>
        {(findings) => (
          <div className="box">
            <Timeline
              label="Findings"
              moments={findings.map((it) =>
                momentOf(
                  it,
                  <>
                    {" "}
                    on <TaskLink id={it.task_id} />
                  </>,
                ),
              )}
            />
          </div>
        )}
      </Listing>
    </>
  );
}

export function TaskFindings({ id }: { id: string }) {
  return (
    <PlainSection title="Findings">
      <Listing list={useFindings({ task_id: id })} empty={<p className="muted">None yet.</p>}>
        {(findings) => (
          <Timeline label="Findings of the task" moments={findings.map((it) => momentOf(it))} />
        )}
      </Listing>
    </PlainSection>
  );
}

function useFindings(filters: { task_id?: string; tag?: string[] }) {
  return usePaged(
    ["findings", filters],
    (paging, signal) =>
      filters.task_id || filters.tag
        ? api.GET("/v1/findings", { params: { query: { ...paging, ...filters } }, signal })
        : api.GET("/v1/board/findings", { params: { query: paging }, signal }),
    { on: ["finding"], limit: FINDINGS_AT_A_TIME },
  );
}

function momentOf(finding: Schemas["Finding"], where?: ReactNode) {
  const { summary, agent, tags = [], knowledge_id: note, created_at } = finding;
  const what = (
    <>
      <p className="prose">{summary}</p>
      <p className="cluster muted">
        <span>
          <AgentLink id={agent} />
          {where}
        </span>
        {note && <Link change={{ note, task: "" }}>Its note</Link>}
        {tags.map((tag) => (
          <span key={tag} className="chip">
            {tag}
          </span>
        ))}
      </p>
    </>
  );
  return { at: created_at, tone: "active" as const, what };
}
