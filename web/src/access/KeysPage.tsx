import { KeyRound } from "lucide-react";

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
import { formatWord } from "../ui/format";
import { Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { useViews } from "../ui/Tabs";
import { useShown } from "../ui/useShown";
import { NewEnrolment } from "./NewEnrolment";
import { NewKey, ROLES } from "./NewKey";

type Key = Schemas["Key"];

export default function KeysPage() {
  const mayIssue = useMay()("manage");
  const { view, tabs } = useViews("Live", "Ended");
  const name = useParameter("name")?.toLowerCase() ?? "";
  const role = useParameter("role");
  const kind = useParameter("kind");
  const team = useParameter("team");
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
    .filter((key) => (!kind || kindOf(key) === kind) && (!team || key.teams?.includes(team)))
    .reverse();
  const kinds = [...new Set(items?.map(kindOf))];
  const teams = [...new Set(items?.flatMap((key) => key.teams ?? []))];

  return (
    <Page
      title="Keys"
      actions={
        mayIssue && (
          <>
            <NewEnrolment />
            <NewKey />
          </>
        )
      }
    >
      {tabs}
      <Filters names={["name", "role", "team", "kind"]}>
        <TextFilter name="name" />
        <FacetSelect facet="role" values={Object.keys(ROLES)} chosen={role} />
        <FacetSelect facet="team" values={teams} chosen={team} />
        <FacetSelect facet="kind" values={kinds} chosen={kind} labelOf={labelOfKind} />
      </Filters>
      <Table
        label="Keys"
        list={useShown(matches, error)}
        columns={[
          { title: "Name", cell: ({ name }) => name },
          { title: "Role", cell: ({ role }) => <Badge word={role} />, width: 6.5 },
          { title: "Teams", cell: (key) => <Teams {...key} />, isMinor: true },
          { title: "Kind", cell: (key) => <Kind {...key} />, width: 8, isMinor: true },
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

/** A session or a token that the identity provider vouched for is a kind of its own. */
function kindOf({ kind, identity }: Key): string {
  return identity && (kind === "session" || kind === "token") ? `sso_${kind}` : kind;
}

function labelOfKind(kind: string): string {
  return formatWord(kind).replace("Sso", "SSO");
}

function Kind(key: Key) {
  const { identity } = key;
  const lines = identity && [
    `Subject: ${identity.subject}`,
    identity.client && `Client: ${identity.client}`,
    identity.groups.length > 0 && `Groups: ${identity.groups.join(", ")}`,
  ];
  return <span title={lines?.filter(Boolean).join("\n")}>{labelOfKind(kindOf(key))}</span>;
}

function Teams({ teams, role }: Key) {
  if (teams) return <p className="prose">{teams.join(", ")}</p>;
  // An agent's card bounds its key.
  return role !== "agent" && <span className="muted">Whole fleet</span>;
}

function End({ revoked_at, expires_at, isLive }: Key & { isLive: boolean }) {
  const at = revoked_at ?? expires_at;
  if (!at) return <span className="muted">Never</span>;
  return isLive ? <Due at={at} /> : <When at={at} />;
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
