import { Wrench } from "lucide-react";

import { AgentFilter } from "../search/AgentFilter";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { useMay } from "../session/roles";
import { itemPath, useChoice } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { formatElapsed, formatWord } from "../ui/format";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { useViews } from "../ui/Tabs";
import { AddServer } from "./AddServer";
import { addressOfServer, healthOf, type Server, useServers } from "./servers";
import { ToolCallTable } from "./ToolCallTable";

const STATES = ["running", "succeeded", "failed", "asked", "cancelled", "refused"] as const;

const COLUMNS: Column<Server>[] = [
  { title: "Server", cell: ({ slug }) => slug },
  { title: "Health", cell: (it) => <Badge word={healthOf(it)} />, width: 6 },
  { title: "Team", cell: ({ spec }) => spec.team ?? "–", width: 9, isMinor: true },
  { title: "Address", cell: (it) => <code>{addressOfServer(it)}</code>, isMinor: true },
  {
    title: "Probe",
    cell: ({ health }) => formatElapsed(health.last_probe?.latency_ms),
    width: 6,
    isAtEnd: true,
    isMinor: true,
  },
  { title: "Tools", cell: ({ tools }) => tools, width: 5, isAtEnd: true, isMinor: true },
  {
    title: "Changes",
    cell: ({ withheld }) =>
      withheld > 0 ? <Badge word={`${withheld} to accept`} tone="warning" /> : "–",
    width: 7.5,
    isAtEnd: true,
  },
];

export default function ToolsPage() {
  const { view, tabs } = useViews("Servers", "Tool calls");
  return (
    <Page title="Tools" actions={useMay()("manage") && <AddServer />}>
      {tabs}
      {view === "Servers" ? <Servers /> : <Record />}
    </Page>
  );
}

function Servers() {
  return (
    <Table
      label="Servers"
      list={useServers()}
      columns={COLUMNS}
      keyOf={({ slug }) => slug}
      linkOf={({ slug }) => ({ to: itemPath("tools", slug) })}
      empty={
        <EmptyState
          icon={Wrench}
          title="No tool servers"
          command="fleetbook server import ~/.claude.json"
        >
          <p>Agents reach MCP servers through Fleetbook, and get only the tools on their cards.</p>
        </EmptyState>
      }
    />
  );
}

function Record() {
  const state = useChoice("state", STATES);
  const filters = { agent: useTyped("agent"), server: useTyped("server"), state: state && [state] };
  return (
    <>
      <Filters names={["agent", "server", "state"]}>
        <AgentFilter />
        <TextFilter name="server" />
        <FacetSelect facet="state" values={STATES} chosen={state} labelOf={formatWord} />
      </Filters>
      <ToolCallTable
        filters={filters}
        empty={
          <EmptyState
            icon={Wrench}
            title="No tool calls"
            command="fleetbook tools call SERVER.TOOL '{}'"
          >
            <p>Every tool call is recorded, refused ones too.</p>
          </EmptyState>
        }
      />
    </>
  );
}
