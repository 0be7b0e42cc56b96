import { Bot } from "lucide-react";

import { AgentPanel } from "../agent/AgentPanel";
import type { Session } from "../api/types";
import { useFleet } from "../live/LiveFleetProvider";
import { mayReadFleetFolder } from "../session/roles";
import { Copyable } from "../ui/Copyable";
import { EmptyState } from "../ui/EmptyState";
import { Page } from "../ui/Page";
import { QueryLink } from "../ui/QueryLink";
import { pushQuery, useQueryString } from "../ui/queryString";
import { FilterableRoster } from "./FilterableRoster";
import { FleetProblems } from "./FleetProblems";
import { MassSilence } from "./MassSilence";

export function RosterPage({ session }: { session: Session }) {
  const entries = useFleet(({ entries }) => entries);
  const selectedId = useQueryString().get("agent") ?? "";
  const close = () => pushQuery({ agent: "" });

  return (
    <Page
      title="Agents"
      panel={
        selectedId && (
          <AgentPanel key={selectedId} id={selectedId} session={session} onClose={close} />
        )
      }
    >
      {mayReadFleetFolder(session) && <MassSilence />}
      {mayReadFleetFolder(session) && <FleetProblems />}
      {entries === undefined ? (
        <p className="page-loading">Loading agents…</p>
      ) : entries.length === 0 ? (
        <EmptyState icon={Bot} title="No agents yet">
          <p>Any program can be an agent. Run this to see one here.</p>
          <Copyable text="fleetbook run my-agent -- sleep 600" what="command" />
          <p>
            Agents from a <code>library</code> folder wait in{" "}
            <QueryLink fresh change={{ page: "library" }}>
              the library
            </QueryLink>
            .
          </p>
        </EmptyState>
      ) : (
        <FilterableRoster entries={entries} selectedId={selectedId} />
      )}
    </Page>
  );
}
