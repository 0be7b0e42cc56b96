import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { Due, When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { useMay } from "../session/roles";
import { Action, FormAction } from "../ui/Action";
import { pushQuery } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Fact, FactSection, ListFact, PlainSection } from "../ui/Facts";
import { Field } from "../ui/Field";
import { FieldFacts } from "../ui/FieldFacts";
import { Listing, Loaded } from "../ui/Loaded";
import { SidePanel } from "../ui/SidePanel";
import { TaskFindings } from "./Findings";
import { TaskLink } from "./TaskLink";
import { type Task, TASK_UPDATES, useTask } from "./tasks";

/** What an edge means to the task that it leaves, and to the one that it reaches. */
const RELATIONS: Record<Schemas["EdgeType"], [string, string]> = {
  blocks: ["Blocks", "Waits for"],
  parent_child: ["Has the part", "Part of"],
  discovered_from: ["Led to", "Found during"],
  waits_on_gate: ["Holds back", "Waits on gate"],
};

export function TaskPanel({ id }: { id: string }) {
  const answer = useTask(id);
  const task = answer.data;
  const mayWrite = useMay()("writeBoard");

  return (
    <SidePanel
      label="Task details"
      title={task?.title ?? "Task"}
      mark={task && <Badge word={task.status} />}
      actions={task && mayWrite && <Closing {...task} />}
      onClose={() => pushQuery({ task: "" })}
    >
      <Loaded from={answer}>
        {(task) => (
          <>
            <FactSection title="Task" note={task.description}>
              <Fact label="Outcome">{task.outcome ?? task.cancel_reason}</Fact>
              <Fact label="Created">
                By <AgentLink id={task.created_by} />, <When at={task.created_at} />
              </Fact>
              {task.claims.map(({ agent, aspect, expires_at }) => (
                <Fact key={aspect} label="Claimed by">
                  <AgentLink id={agent} /> for {aspect}. It runs out <Due at={expires_at} />.
                </Fact>
              ))}
              <Fact label="Type">{task.task_type}</Fact>
              <ListFact label="Tags" values={task.tags} />
              <FieldFacts fields={task.metadata} />
              <Fact label="Id">
                <code>{task.id}</code>
              </Fact>
            </FactSection>
            <Dependencies id={task.id} />
            <TaskFindings id={task.id} />
          </>
        )}
      </Loaded>
    </SidePanel>
  );
}

function Dependencies({ id }: { id: string }) {
  const edges = usePaged(
    ["task edges", id],
    (query, signal) => api.GET("/v1/tasks/{id}/edges", { params: { path: { id }, query }, signal }),
    TASK_UPDATES,
  );
  return (
    <PlainSection title="Dependencies">
      <Listing list={edges} empty={<p className="muted">None.</p>}>
        {(edges) => (
          <dl>
            {edges.map(({ type, from_task_id: from, to_task_id: to }) => (
              <Fact key={`${type} ${from} ${to}`} label={RELATIONS[type][from === id ? 0 : 1]}>
                <TaskLink id={from === id ? to : from} />
              </Fact>
            ))}
          </dl>
        )}
      </Listing>
    </PlainSection>
  );
}

function Closing({ id, status }: Task) {
  const params = { path: { id } };
  if (status !== "open") {
    return (
      <Action label="Reopen" run={() => unwrap(api.POST("/v1/tasks/{id}/reopen", { params }))} />
    );
  }
  return (
    <>
      <FormAction
        label="Complete"
        title="Complete this task"
        verb="Complete"
        run={(values) =>
          unwrap(
            api.POST("/v1/tasks/{id}/complete", {
              params,
              body: { outcome: values.optional("outcome") },
            }),
          )
        }
      >
        <Field label="Outcome" name="outcome" placeholder="Optional" />
      </FormAction>
      <FormAction
        label="Cancel task"
        look="danger"
        title="Cancel this task"
        verb="Cancel task"
        run={(values) =>
          unwrap(
            api.POST("/v1/tasks/{id}/cancel", {
              params,
              body: { reason: values.optional("reason") },
            }),
          )
        }
      >
        <Field label="Reason" name="reason" placeholder="Optional" />
      </FormAction>
    </>
  );
}
