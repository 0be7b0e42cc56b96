import { Diagram, type DiagramEdge } from "../diagram/Diagram";
import { AgentName } from "../live/AgentLink";
import { useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Link } from "../ui/Link";
import { Listing } from "../ui/Loaded";
import { useShown } from "../ui/useShown";
import type { MissionTask } from "./missions";

const TASKS_AT_A_TIME = 100;

/** What a task at each stage is doing. */
const DOINGS: Partial<Record<MissionTask["stage"], string>> = {
  route: "queued",
  gate: "waiting",
  work: "running",
};

/** The planned work as a graph, above the tasks that every mission has. */
export function TaskGraph({ tasks }: { tasks: MissionTask[] }) {
  const isPlanned = ({ duty }: MissionTask) => duty === "work" || duty === "advice";
  return (
    <div className="stack tight">
      <Listing
        list={useShown(tasks.filter(isPlanned), null, TASKS_AT_A_TIME)}
        empty="There is no plan yet."
      >
        {(shown) => (
          <Diagram
            label="Task graph"
            nodes={shown.map((task) => ({
              id: String(task.number),
              content: <Tile task={task} />,
            }))}
            edges={edgesAmong(shown)}
          />
        )}
      </Listing>
      <div className="tiles">
        {tasks
          .filter((task) => !isPlanned(task))
          .map((task) => (
            <Tile key={task.number} task={task} />
          ))}
      </div>
    </div>
  );
}

/** A task comes after those that it depends on, and after the one that delegated it. */
function edgesAmong(tasks: MissionTask[]): DiagramEdge[] {
  return tasks.flatMap((task) =>
    tasks
      .filter(({ number }) => number === task.parent || task.depends_on.includes(number))
      .map((before) => ({ from: String(before.number), to: String(task.number) })),
  );
}

export function StageBadge({ task: { stage, approval } }: { task: MissionTask }) {
  return <Badge word={approval == null ? (DOINGS[stage] ?? stage) : "waiting"} />;
}

function Tile({ task }: { task: MissionTask }) {
  const { key, title, assignee } = task;
  return (
    <Link
      className="tile box"
      change={{ task: key }}
      title={title}
      aria-current={useParameter("task") === key}
    >
      <div>
        <strong className="truncate">{title}</strong>
        <p>
          <StageBadge task={task} />
          <span className="truncate muted">{assignee && <AgentName id={assignee} />}</span>
        </p>
      </div>
    </Link>
  );
}
