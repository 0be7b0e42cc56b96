import "./Lanes.css";

import { Link2, SquareKanban } from "lucide-react";

import { When } from "../live/Age";
import { AgentName } from "../live/AgentLink";
import { useIsForeign } from "../live/useIsForeign";
import { AgentFilter } from "../search/AgentFilter";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { useChoice, useParameter } from "../ui/address";
import { Avatar } from "../ui/Avatar";
import type { Tone } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { formatCountOf } from "../ui/format";
import { Link } from "../ui/Link";
import { Listing } from "../ui/Loaded";
import { type Task, type TaskFilters, useTasks } from "./tasks";

interface LaneSpec {
  title: string;
  tone: Tone;
  filters: TaskFilters;
}

const CLOSED: LaneSpec[] = [
  { title: "Completed", tone: "good", filters: { status: "completed" } },
  { title: "Cancelled", tone: "neutral", filters: { status: "cancelled" } },
];

const WORK: LaneSpec[] = [
  { title: "Blocked", tone: "bad", filters: { readiness: "blocked", claimed: false } },
  { title: "Ready", tone: "active", filters: { readiness: "ready", claimed: false } },
  { title: "Claimed", tone: "warning", filters: { status: "open", claimed: true } },
];

/** Epics and gates are never ready or blocked, only open. */
const OPEN: LaneSpec[] = [{ title: "Open", tone: "active", filters: { status: "open" } }];

const TYPES = ["task", "epic", "gate"] as const;

export function Lanes() {
  const task_type = useChoice("type", TYPES);
  const tag = useTyped("tag");
  const filters = {
    task_type,
    tag: tag ? [tag] : undefined,
    project: useTyped("project"),
    claimed_by: useTyped("agent"),
  };
  const lanes = [...(task_type && task_type !== "task" ? OPEN : WORK), ...CLOSED];

  if (useTasks({}).items?.length === 0) {
    return (
      <EmptyState
        icon={SquareKanban}
        title="No tasks yet"
        command="fleetbook task create 'Port the parser'"
      >
        <p>Agents claim tasks here, and post what they find.</p>
      </EmptyState>
    );
  }
  return (
    <>
      <Filters names={["agent", "project", "tag", "type"]}>
        <AgentFilter />
        <TextFilter name="project" />
        <TextFilter name="tag" />
        <FacetSelect facet="type" values={TYPES} chosen={task_type} />
      </Filters>
      <div className="lanes">
        {lanes.map((lane) => (
          <Lane key={lane.title} {...lane} filters={{ ...filters, ...lane.filters }} />
        ))}
      </div>
    </>
  );
}

function Lane({ title, tone, filters }: LaneSpec) {
  const list = useTasks(filters);
  return (
    <section className="lane" aria-label={title}>
      <h2 className="dotted" data-tone={tone}>
        {title}{" "}
        <span className="muted">
          {list.items?.length}
          {list.more && "+"}
        </span>
      </h2>
      <Listing list={list} empty={null}>
        {(tasks) => tasks.map((task) => <TaskCard key={task.id} {...task} />)}
      </Listing>
    </section>
  );
}

function TaskCard({ id, title, status, tags, claims, blockers, updated_at }: Task) {
  return (
    <Link
      className="task-card box"
      change={{ task: id }}
      aria-current={useParameter("task") === id}
    >
      <h3>{title}</h3>
      {claims.map(({ agent, aspect }) => (
        <p key={aspect}>
          <Picture id={agent} />
          <span className="truncate">
            <AgentName id={agent} />
          </span>
        </p>
      ))}
      {status === "open" && blockers.length > 0 && (
        <p className="muted">
          <Link2 /> Waits for {formatCountOf(blockers.length, "task")}
        </p>
      )}
      <p>
        {tags.slice(0, 2).map((tag) => (
          <span key={tag} className="chip truncate">
            {tag}
          </span>
        ))}
        <When at={updated_at} />
      </p>
    </Link>
  );
}

function Picture({ id }: { id: string }) {
  return !useIsForeign(id) && <Avatar id={id} />;
}
