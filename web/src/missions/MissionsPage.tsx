import { Plus, Target } from "lucide-react";

import { When } from "../live/Age";
import { useMay } from "../session/roles";
import { itemPath, useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { formatCost } from "../ui/format";
import { Link } from "../ui/Link";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { type Mission, standingOf, useMissions } from "./missions";
import { StartDialog } from "./StartDialog";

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
