import { Plus, Wrench } from "lucide-react";

import { authFrom, CredentialField } from "../access/CredentialField";
import { TeamField } from "../access/TeamField";
import { api, Failure, unwrap } from "../api/client";
import { AgentFilter } from "../search/AgentFilter";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { useMay } from "../session/roles";
import { FormAction } from "../ui/Action";
import { itemPath, navigate, useChoice } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Field, type FormValues } from "../ui/Field";
import { formatElapsed, formatWord } from "../ui/format";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { useViews } from "../ui/Tabs";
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

function AddServer() {
  return (
    <FormAction
      label="Add server"
      icon={Plus}
      look="primary"
      title="Add an MCP server"
      verb="Test and add"
      run={addServer}
      onDone={({ slug }) => navigate(itemPath("tools", slug))}
    >
      <Field label="Slug" name="slug" hint="Cards name its tools as SLUG.TOOL" required />
      <Field
        label="Address"
        name="url"
        type="url"
        placeholder="https://host/mcp"
        hint="A local program can be added only in fleetbook.toml"
        required
      />
      <CredentialField />
      <TeamField hint="Its operators manage it" />
    </FormAction>
  );
}

async function addServer(values: FormValues): Promise<Server> {
  const params = { path: { slug: values.text("slug") } };
  const body = { url: values.text("url"), auth: authFrom(values), team: values.optional("team") };
  // The API would replace a server that is there.
  if ((await api.GET("/v1/servers/{slug}", { params })).data) {
    throw new Failure("There is a server with this slug already.");
  }
  const { probe } = await unwrap(api.POST("/v1/server-previews", { body }));
  if (!probe.is_healthy) throw new Failure(`It failed the test: ${probe.error ?? "no answer"}`);
  return unwrap(api.PUT("/v1/servers/{slug}", { params, body }));
}
