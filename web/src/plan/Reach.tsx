import { Route } from "lucide-react";

import { AgentLink, AgentLinks } from "../live/AgentLink";
import { Filters, useTyped } from "../search/Filters";
import { pushQuery, replaceQuery, useChoice, useParameter } from "../ui/address";
import { Badge, toneOf } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { formatWord } from "../ui/format";
import { Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { Worded } from "../ui/Worded";
import { RULINGS } from "./rulings";
import { REACH_KINDS, type ReachKind, useReach } from "./useReach";

const EXAMPLES = { tool: "server.tool", model: "Its name", resource: "Its name" };

export function Reach() {
  const kind = useChoice("kind", REACH_KINDS) ?? "tool";
  const name = useTyped("name")?.trim();
  return (
    <>
      <Filters names={["kind", "name"]}>
        <select
          className="field"
          aria-label="Kind"
          value={kind}
          onChange={(event) => pushQuery({ kind: event.target.value })}
        >
          {REACH_KINDS.map((it) => (
            <option key={it} value={it}>
              {formatWord(it)}
            </option>
          ))}
        </select>
        <input
          className="field wide"
          type="search"
          aria-label="Name"
          placeholder={EXAMPLES[kind]}
          spellCheck={false}
          value={useParameter("name") ?? ""}
          onChange={(event) => replaceQuery({ name: event.target.value })}
        />
      </Filters>
      {name ? (
        <Reachers kind={kind} name={name} />
      ) : (
        <EmptyState icon={Route} title={`Name a ${kind}`} command="fleetbook reach SERVER.TOOL">
          <p>An agent reaches what its card lists, and what those that it may call can reach.</p>
        </EmptyState>
      )}
    </>
  );
}

function Reachers({ kind, name }: { kind: ReachKind; name: string }) {
  const { items, error } = useReach(kind, name);
  return (
    <Table
      label="Reach"
      list={useShown(items, error)}
      columns={[
        { title: "Agent", cell: ({ agent }) => <AgentLink id={agent} /> },
        {
          title: "Through",
          cell: ({ via }) => (
            <p className="prose">
              {via.length > 0 ? <AgentLinks ids={via} between=" › " /> : "Its own card"}
            </p>
          ),
        },
        {
          title: "Would be",
          cell: ({ ruling }) => <Badge word={RULINGS[ruling]} tone={toneOf(ruling)} />,
          width: 9,
        },
        {
          title: "Why",
          cell: ({ cause }) => (
            <p className="prose muted">
              <Worded message={cause} />
            </p>
          ),
          width: 24,
          isMinor: true,
        },
      ]}
      keyOf={({ agent }) => agent}
      empty={
        name.endsWith(".*")
          ? "No agent is given all of its tools. Name one of them."
          : "No agent can reach it."
      }
    />
  );
}
