import { SquareKanban } from "lucide-react";

import { useTasks } from "../board/tasks";
import { Due } from "../live/Age";
import { EmptyState } from "../ui/EmptyState";
import { Table } from "../ui/Table";

export function AgentClaims({ id }: { id: string }) {
  const tasks = useTasks({ claimed_by: id });
  const items = tasks.items?.flatMap((task) =>
    task.claims.filter(({ agent }) => agent === id).map((claim) => ({ task, claim })),
  );
  return (
    <Table
      label="Claims"
      list={{ ...tasks, items }}
      columns={[
        { title: "Task", cell: ({ task }) => task.title },
        { title: "Aspect", cell: ({ claim }) => claim.aspect, width: 10, isMinor: true },
        {
          title: "Runs out",
          cell: ({ claim }) => <Due at={claim.expires_at} />,
          width: 6,
          isAtEnd: true,
        },
      ]}
      keyOf={({ task, claim }) => `${task.id} ${claim.aspect}`}
      linkOf={({ task }) => ({ to: "/board", change: { task: task.id } })}
      empty={
        <EmptyState
          icon={SquareKanban}
          title="It holds no claims"
          command="fleetbook task next --as AGENT"
        >
          <p>An agent claims a task on the board while it works on it.</p>
        </EmptyState>
      }
    />
  );
}
