import { Network as NetworkIcon } from "lucide-react";
import { useMemo } from "react";

import { PartialNote } from "../activity/PartialNote";
import { SpanChoice } from "../activity/SpanChoice";
import { useActivity } from "../activity/useActivity";
import { AgentPanel } from "../agent/AgentPanel";
import { useFleet } from "../live/LiveFleetProvider";
import { FilterBar } from "../search/FilterBar";
import { useMay } from "../session/roles";
import { pushQuery, useParameter } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { formatCountOf } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { useViews } from "../ui/Tabs";
import { FOLDS } from "./folds";
import { Network } from "./Network";
import { OrgChart } from "./OrgChart";

export default function StudioPage() {
  const seesTraffic = useMay()("oversee");
  const { view, tabs } = useViews("Org chart", seesTraffic && "Network");
  const entries = useFleet(({ entries }) => entries);
  const activity = useActivity();
  const q = useParameter("q") ?? "";
  const selectedId = useParameter("agent");

  const { visible, matches } = useMemo(() => {
    const words = q.toLowerCase().split(/\s+/);
    const visible = (entries ?? []).filter(({ agent }) => agent.status_visible !== false);
    const found = visible.filter(({ searchText }) => words.every((it) => searchText.includes(it)));
    return { visible, matches: new Set(found.map(({ agent }) => agent.id)) };
  }, [entries, q]);
  const hidden = (entries?.length ?? 0) - visible.length;

  return (
    <Page
      title="Studio"
      about={
        hidden > 0 && `It leaves out ${formatCountOf(hidden, "agent")} with status_visible: false.`
      }
      actions={seesTraffic && <SpanChoice />}
      panel={
        selectedId && (
          <AgentPanel key={selectedId} id={selectedId} onClose={() => pushQuery({ agent: "" })} />
        )
      }
    >
      {tabs}
      <Loaded from={{ data: entries, error: null }}>
        {(entries) =>
          visible.length === 0 ? (
            <EmptyState
              icon={NetworkIcon}
              title="No agents to chart"
              command="fleetbook init --team"
            >
              <p>
                A card’s <code>org.reportsTo</code> gives an agent its place here.
              </p>
            </EmptyState>
          ) : (
            <>
              <FilterBar
                noun="agent"
                filters={{ q }}
                resets={FOLDS}
                matchCount={matches.size}
                total={visible.length}
              />
              <div className="stack tight">
                {activity.data && <PartialNote activity={activity.data} />}
                {view === "Org chart" ? (
                  <OrgChart entries={entries} matches={matches} activity={activity.data} />
                ) : (
                  <Loaded from={activity}>
                    {(activity) => (
                      <Network
                        entries={entries}
                        matches={q ? matches : undefined}
                        activity={activity}
                      />
                    )}
                  </Loaded>
                )}
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
