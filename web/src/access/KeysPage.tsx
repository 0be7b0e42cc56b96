import { KeyRound, Plus } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { Due, useNow, When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { useWholeList } from "../live/useWholeList";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, TextFilter } from "../search/Filters";
import { useMay } from "../session/roles";
import { FormAction } from "../ui/Action";
import { useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Field, SelectField } from "../ui/Field";
import { formatWord } from "../ui/format";
import { Page } from "../ui/Page";
import { Secret } from "../ui/Secret";
import { Table } from "../ui/Table";
import { useViews } from "../ui/Tabs";
import { useShown } from "../ui/useShown";

type Key = Schemas["Key"];

const ROLES = {
  viewer: "Viewer: reads everything",
  caller: "Caller: calls any agent",
  agent: "Agent: acts as one agent",
  shared: "Shared: reports for agents with no card",
  operator: "Operator: does everything",
};

const LIFETIMES = {
  "": "Until it is revoked",
  "86400": "A day",
  "2592000": "30 days",
  "31536000": "A year",
};

export default function KeysPage() {
  const mayIssue = useMay()("administer");
  const { view, tabs } = useViews("Live", "Ended");
  const name = useParameter("name")?.toLowerCase() ?? "";
  const role = useParameter("role");
  const now = useNow();
  const { items, error } = useWholeList(
    ["keys"],
    (query, signal) => api.GET("/v1/keys", { params: { query }, signal }),
    { on: ["key"] },
  );
  const isLive = (key: Key) =>
    !key.revoked_at && !(key.expires_at && Date.parse(key.expires_at) < now);
  const matches = items
    ?.filter((key) => isLive(key) === (view === "Live"))
    .filter((key) => key.name.toLowerCase().includes(name) && (!role || key.role === role))
    .reverse();

  return (
    <Page title="Keys" actions={mayIssue && <NewKey />}>
      {tabs}
      <Filters names={["name", "role"]}>
        <TextFilter name="name" />
        <FacetSelect facet="role" values={Object.keys(ROLES)} chosen={role} />
      </Filters>
      <Table
        label="Keys"
        list={useShown(matches, error)}
        columns={[
          { title: "Name", cell: ({ name }) => name },
          { title: "Role", cell: ({ role }) => <Badge word={role} />, width: 6 },
          { title: "Kind", cell: ({ kind }) => formatWord(kind), width: 8, isMinor: true },
          {
            title: "Agent",
            cell: ({ agent }) => agent && <AgentLink id={agent.id} />,
            isMinor: true,
          },
          {
            title: "Made",
            cell: ({ created_at }) => <When at={created_at} />,
            width: 6,
            isMinor: true,
          },
          {
            title: "Ends",
            cell: (key) => <End {...key} isLive={isLive(key)} />,
            width: 6,
            isMinor: true,
          },
          mayIssue &&
            view === "Live" && {
              title: "Action",
              cell: (key) => <Revoke {...key} />,
              width: 6,
              isAtEnd: true,
            },
        ]}
        keyOf={({ id }) => id}
        empty={
          <EmptyState
            icon={KeyRound}
            title="No such keys"
            command="fleetbook key create NAME --role viewer"
          >
            <p>A key is shown once, and only its digest is kept.</p>
          </EmptyState>
        }
      />
    </Page>
  );
}

function End({ revoked_at, expires_at, isLive }: Key & { isLive: boolean }) {
  const at = revoked_at ?? expires_at;
  if (!at) return <span className="muted">Never</span>;
  return isLive ? <Due at={at} /> : <When at={at} />;
}

function NewKey() {
  return (
    <FormAction
      label="New key"
      icon={Plus}
      look="primary"
      title="New key"
      verb="Create"
      run={(values) => {
        const body = {
          name: values.text("name"),
          role: values.choice("role", ROLES),
          ttl_seconds: values.number("lifetime"),
        };
        return unwrap(api.POST("/v1/keys", { body }));
      }}
      outcome={({ secret }) => <Secret secret={secret} />}
    >
      <Field label="Name" name="name" hint="The audit log knows it by this" required />
      <SelectField label="Role" name="role" choices={ROLES} />
      <SelectField label="Lasts" name="lifetime" choices={LIFETIMES} defaultValue="" />
    </FormAction>
  );
}

function Revoke({ id, name }: Key) {
  return (
    <FormAction
      label="Revoke"
      look="danger"
      title={`Revoke ${name}`}
      verb="Revoke"
      run={() => unwrap(api.DELETE("/v1/keys/{id}", { params: { path: { id } } }))}
    >
      <p>It ends at once, with every key and session made under it, and their open calls.</p>
    </FormAction>
  );
}
