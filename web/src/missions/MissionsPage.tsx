import { Plus, Target } from "lucide-react";
import { useId } from "react";

import { api, unwrap } from "../api/client";
import { When } from "../live/Age";
import { useLive } from "../live/useLive";
import { useMay } from "../session/roles";
import { FormDialog } from "../ui/Action";
import { itemPath, navigate, replaceQuery, useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Field, SelectField, TextField } from "../ui/Field";
import { formatCost } from "../ui/format";
import { Link } from "../ui/Link";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { type Mission, standingOf, useMissions } from "./missions";

const AUTONOMIES = {
  autonomous: "High-risk tasks",
  assisted: "Medium and high-risk tasks",
  manual: "Every task",
};

const COLUMNS: Column<Mission>[] = [
  { title: "Mission", cell: ({ title }) => title },
  { title: "State", cell: (it) => <Badge word={standingOf(it)} />, width: 6.5 },
  { title: "Project", cell: ({ project }) => project, width: 10, isMinor: true },
  { title: "Started by", cell: ({ by }) => by, width: 8, isMinor: true },
  {
    title: "Spent",
    cell: ({ spent, budget }) => `${formatCost(spent.usd)} of ${formatCost(budget.usd)}`,
    width: 9.5,
    isAtEnd: true,
    isMinor: true,
  },
  {
    title: "Started",
    cell: ({ created_at }) => <When at={created_at} />,
    width: 5.5,
    isAtEnd: true,
  },
];

export default function MissionsPage() {
  const mayStart = useMay()("administer");
  const isStarting = useParameter("new") === "mission";

  return (
    <Page
      title="Missions"
      actions={
        mayStart && (
          <Link className="button primary" change={{ new: "mission" }}>
            <Plus /> Start a mission
          </Link>
        )
      }
    >
      <Table
        label="Missions"
        list={useMissions()}
        columns={COLUMNS}
        keyOf={({ id }) => id}
        linkOf={({ id }) => ({ to: itemPath("missions", id) })}
        empty={
          <EmptyState
            icon={Target}
            title="No missions yet"
            command="fleetbook mission run 'Add a changelog' --project ."
          >
            <p>
              A team plans an objective, does the work and reviews it. You get a diff to accept.
            </p>
          </EmptyState>
        }
      />
      {isStarting && mayStart && <StartDialog />}
    </Page>
  );
}

function StartDialog() {
  const projects = useId();
  const { data } = useLive(["projects"], (signal) => api.GET("/v1/projects", { signal }), {
    on: ["fleet"],
  });
  return (
    <FormDialog
      title="Start a mission"
      verb="Start"
      run={(values) => {
        const body = {
          objective: values.text("objective"),
          project: values.text("project"),
          autonomy: values.choice("autonomy", AUTONOMIES),
          budget_usd: values.number("budget"),
        };
        return unwrap(api.POST("/v1/missions", { body }));
      }}
      onDone={({ id }) => navigate(itemPath("missions", id))}
      onClose={() => replaceQuery({ new: "" })}
    >
      <TextField label="Objective" name="objective" required />
      <Field
        label="Project"
        name="project"
        hint="Its name in fleetbook.toml, or its absolute path"
        list={projects}
        required
      />
      <datalist id={projects}>
        {data?.items.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div className="form-pair">
        <SelectField label="Ask me before" name="autonomy" choices={AUTONOMIES} />
        <Field
          label="Budget in dollars"
          name="budget"
          type="number"
          min={0}
          step="any"
          placeholder="The usual"
        />
      </div>
    </FormDialog>
  );
}
