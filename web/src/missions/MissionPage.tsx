import { api } from "../api/client";
import { Age } from "../live/Age";
import { useItem } from "../live/useItem";
import { useWholeList } from "../live/useWholeList";
import { useMay } from "../session/roles";
import { useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { formatCost, formatCount, formatWord } from "../ui/format";
import { Listing, Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Stats } from "../ui/Stats";
import { useViews } from "../ui/Tabs";
import { Memory } from "./Memory";
import { MissionActions } from "./MissionActions";
import { MissionDiff, MissionLog, MissionReport, Reviews } from "./MissionRecords";
import { type Mission, MISSION_UPDATES, type MissionTask, standingOf } from "./missions";
import { MissionTaskPanel } from "./MissionTaskPanel";
import { TaskGraph } from "./TaskGraph";

export default function MissionPage({ id }: { id: string }) {
  const path = { id: Number(id) };
  const answer = useItem(
    "mission",
    id,
    (signal) => api.GET("/v1/missions/{id}", { params: { path }, signal }),
    MISSION_UPDATES,
  );
  const tasks = useWholeList(
    ["mission tasks", path],
    (query, signal) => api.GET("/v1/missions/{id}/tasks", { params: { path, query }, signal }),
    MISSION_UPDATES,
  );
  const { view, tabs } = useViews("Tasks", "Diff", "Reviews", "Memory", "Report");
  const openKey = useParameter("task");
  const open = tasks.items?.find(({ key }) => key === openKey);
  const maySteer = useMay()("administer");
  const mission = answer.data;

  return (
    <Page
      title={mission?.title ?? "Mission"}
      parent={{ label: "Missions", to: "/missions" }}
      mark={mission && <Badge word={standingOf(mission)} />}
      about={
        mission && (
          <>
            In {mission.project}, started by {mission.by} <Age of={mission.created_at} />
          </>
        )
      }
      actions={mission && maySteer && <MissionActions mission={mission} />}
      panel={open && <MissionTaskPanel key={open.key} task={open} />}
    >
      <Loaded from={answer}>
        {(mission) => (
          <div className="stack">
            {mission.objective !== mission.title && <p className="prose">{mission.objective}</p>}
            <Standstill mission={mission} tasks={tasks.items ?? []} />
            <Figures mission={mission} tasks={tasks.items ?? []} />
            <div>
              {tabs}
              {view === "Tasks" && (
                <div className="stack">
                  <Listing list={tasks} empty="It has no tasks yet.">
                    {(tasks) => <TaskGraph tasks={tasks} />}
                  </Listing>
                  <MissionLog id={mission.id} />
                </div>
              )}
              {view === "Diff" && <MissionDiff mission={mission} />}
              {view === "Reviews" && <Reviews tasks={tasks} />}
              {view === "Memory" && <Memory mission={mission} />}
              {view === "Report" && <MissionReport id={mission.id} />}
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

interface Props {
  mission: Mission;
  tasks: MissionTask[];
}

/** Why it is not moving. */
function Standstill({ mission, tasks }: Props) {
  if (standingOf(mission) === "paused") return <p className="notice">Paused: {mission.paused}</p>;
  const task = tasks.find(({ stage }) => stage === "blocked");
  if (mission.state !== "blocked" || !task?.block) return null;
  return (
    <p className="notice">
      <strong>“{task.title}” is blocked:</strong> {task.block.reason} Next:{" "}
      {task.block.suggested_next}
    </p>
  );
}

function Figures({ mission: { spent, budget, autonomy, mode }, tasks }: Props) {
  const work = tasks.filter(({ duty }) => duty === "work");
  const outOf = (part: string | number, whole: string | number) => (
    <>
      {part} <small>of {whole}</small>
    </>
  );
  return (
    <Stats
      figures={{
        "Planned tasks done": outOf(
          work.filter(({ stage }) => stage === "done").length,
          work.length,
        ),
        Spent: outOf(formatCost(spent.usd), formatCost(budget.usd)),
        Tokens: outOf(formatCount(spent.tokens), formatCount(budget.tokens)),
        Autonomy: formatWord(autonomy),
        ...(mode === "eco" && { "Hand-offs": "Terse" }),
      }}
    />
  );
}
