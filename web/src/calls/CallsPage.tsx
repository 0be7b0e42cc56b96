import { Waypoints } from "lucide-react";

import { AgentFilter } from "../search/AgentFilter";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { PeriodFilter, useSince } from "../search/PeriodFilter";
import { useChoice } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { formatWord } from "../ui/format";
import { Page } from "../ui/Page";
import { CALL_STATES } from "./calls";
import { CallTable } from "./CallTable";

export default function CallsPage() {
  const state = useChoice("state", CALL_STATES);
  const filters = {
    agent: useTyped("agent"),
    team: useTyped("team"),
    session: useTyped("session"),
    state: state && [state],
    since: useSince(),
  };

  return (
    <Page title="Calls">
      <Filters names={["agent", "team", "session", "state", "period"]}>
        <AgentFilter />
        <TextFilter name="team" />
        <TextFilter name="session" />
        <FacetSelect facet="state" values={CALL_STATES} chosen={state} labelOf={formatWord} />
        <PeriodFilter />
      </Filters>
      <CallTable
        filters={filters}
        empty={
          <EmptyState icon={Waypoints} title="No calls" command="fleetbook call AGENT 'Hello'">
            <p>Each call is kept with its answer, its cost and the calls made under it.</p>
          </EmptyState>
        }
      />
    </Page>
  );
}
