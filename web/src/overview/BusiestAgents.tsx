import { callsServed } from "../activity/traffic";
import { useActivity } from "../activity/useActivity";
import { AgentName } from "../live/AgentLink";
import { itemPath } from "../ui/address";
import { formatCount } from "../ui/format";
import { Meter } from "../ui/Meter";
import { Table } from "../ui/Table";

export function BusiestAgents({ most }: { most: number }) {
  const { data, error } = useActivity();
  const all = data && [...callsServed(data).values()].sort((a, b) => b.calls - a.calls);
  const total = all?.reduce((sum, { calls }) => sum + calls, 0) ?? 0;

  return (
    <Table
      label="Busiest agents"
      list={{ items: all?.slice(0, most), error }}
      columns={[
        { title: "Agent", cell: ({ id }) => <AgentName id={id} /> },
        { title: "Share", cell: ({ calls }) => <Meter part={calls} whole={total} tone="active" /> },
        { title: "Calls", cell: ({ calls }) => formatCount(calls), width: 4.5, isAtEnd: true },
        { title: "Failed", cell: ({ failures }) => formatCount(failures), width: 4, isAtEnd: true },
      ]}
      keyOf={({ id }) => id}
      linkOf={({ id }) => ({ to: itemPath("agents", id), change: { view: "calls" } })}
      empty="No calls in this span."
    />
  );
}
