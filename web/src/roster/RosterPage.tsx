import "./RosterPage.css";

import { Bot, SearchX } from "lucide-react";
import { useMemo } from "react";

import { AgentPanel } from "../agent/AgentPanel";
import type { Session } from "../api/types";
import { useFleet } from "../live/LiveFleetProvider";
import type { RosterEntry } from "../live/roster";
import { mayReadFleetFolder } from "../session/roles";
import { Copyable } from "../ui/Copyable";
import { EmptyState } from "../ui/EmptyState";
import { pushQuery, useQueryString } from "../ui/queryString";
import { AgentGrid } from "./AgentGrid";
import { FilterBar } from "./FilterBar";
import { filterRoster, filtersFrom } from "./filters";
import { FleetProblems } from "./FleetProblems";
import { StatusCounts } from "./StatusCounts";

export function RosterPage({ session }: { session: Session }) {
  const entries = useFleet(({ entries }) => entries);
  const selectedId = useQueryString().get("agent") ?? "";

  return (
    <div className="roster-page">
      <title>Agents · Fleetbook</title>
      <main>
        <h1 className="visually-hidden">Agents</h1>
        {mayReadFleetFolder(session) && <FleetProblems />}
        {entries === undefined ? (
          <p className="roster-loading">Loading agents…</p>
        ) : entries.length === 0 ? (
          <EmptyState icon={Bot} title="No agents yet">
            <p>Any program can be an agent. Run this to see one here.</p>
            <Copyable text="fleetbook run my-agent -- sleep 600" what="command" />
          </EmptyState>
        ) : (
          <FilterableRoster entries={entries} selectedId={selectedId} />
        )}
      </main>
      {selectedId && (
        <AgentPanel
          key={selectedId}
          id={selectedId}
          session={session}
          onClose={() => pushQuery({ agent: "" })}
        />
      )}
    </div>
  );
}

function FilterableRoster({ entries, selectedId }: { entries: RosterEntry[]; selectedId: string }) {
  const query = useQueryString();
  const filters = useMemo(() => filtersFrom(query), [query]);
  const { matches, statusCounts } = useMemo(
    () => filterRoster(entries, filters),
    [entries, filters],
  );

  return (
    <>
      <StatusCounts counts={statusCounts} chosen={filters.status} />
      <FilterBar entries={entries} filters={filters} matchCount={matches.length} />
      {matches.length > 0 ? (
        <AgentGrid entries={matches} selectedId={selectedId} filterKey={JSON.stringify(filters)} />
      ) : (
        <EmptyState icon={SearchX} title="No agents match">
          <p>Search looks at names, ids, roles, teams, models, capabilities and tasks.</p>
        </EmptyState>
      )}
    </>
  );
}
