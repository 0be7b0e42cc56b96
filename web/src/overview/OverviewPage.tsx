import { Bot } from "lucide-react";

import { ActivityCharts } from "../activity/ActivityCharts";
import { CallTable } from "../calls/CallTable";
import { useFleet } from "../live/LiveFleetProvider";
import { isLive } from "../live/status";
import { MassSilence } from "../roster/MassSilence";
import { EmptyState } from "../ui/EmptyState";
import { formatCount, formatCountOf } from "../ui/format";
import { Link } from "../ui/Link";
import { Page } from "../ui/Page";
import { Section } from "../ui/Section";
import { Attention } from "./Attention";
import { BusiestAgents } from "./BusiestAgents";

const ROWS = 6;

export default function OverviewPage() {
  const entries = useFleet(({ entries }) => entries);
  const alive = entries?.filter(({ status }) => isLive(status)).length ?? 0;
  const census =
    entries && `${formatCount(alive)} of ${formatCountOf(entries.length, "agent")} alive`;

  return (
    <Page
      title="Overview"
      mark={
        census && (
          <Link className="chip" to="/agents">
            {census}
          </Link>
        )
      }
    >
      <MassSilence />
      <div className="stack">
        <Attention />
        {entries?.length === 0 ? (
          <EmptyState
            icon={Bot}
            title="No agents yet"
            command="fleetbook run my-agent -- sleep 600"
          >
            <p>
              Any program can be an agent. To look around a simulated fleet first, run{" "}
              <code>fleetbook demo</code>.
            </p>
          </EmptyState>
        ) : (
          <>
            <ActivityCharts />
            <div className="split">
              <Section
                title="Latest calls"
                aside={
                  <Link className="plain" to="/calls">
                    All calls
                  </Link>
                }
              >
                <CallTable filters={{}} most={ROWS} empty="No agent has been called yet." />
              </Section>
              <Section
                title="Busiest agents"
                aside={
                  <Link className="plain" to="/studio" change={{ view: "network" }}>
                    Who calls whom
                  </Link>
                }
              >
                <BusiestAgents most={ROWS} />
              </Section>
            </div>
          </>
        )}
      </div>
    </Page>
  );
}
