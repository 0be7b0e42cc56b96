import { Gauge } from "lucide-react";

import { useMay } from "../session/roles";
import { EmptyState } from "../ui/EmptyState";
import { Page } from "../ui/Page";
import { useViews } from "../ui/Tabs";
import { BudgetTable } from "./BudgetTable";
import { UsageTable } from "./UsageTable";

const GROUPINGS = { "By agent": "agent", "By team": "team", "By day": "day" } as const;

export default function BudgetsPage() {
  const usage = useMay()("oversee") ? (["By agent", "By team", "By day"] as const) : [];
  const { view, tabs } = useViews("Limits", ...usage);

  return (
    <Page
      title="Budgets"
      about={
        view === "Limits"
          ? "What a limit cannot cover is denied. Periods are in UTC."
          : "What was used in the last thirty days."
      }
    >
      {tabs}
      {view === "Limits" ? (
        <BudgetTable
          empty={
            <EmptyState
              icon={Gauge}
              title="No budgets"
              command="printf '\n[teams.TEAM.budget]\nusd_per_day = 50\n' >> fleetbook.toml"
            >
              <p>
                Give a card a <code>budget</code>, or run this in the fleet folder to give a team
                one.
              </p>
            </EmptyState>
          }
        />
      ) : (
        <UsageTable
          by={GROUPINGS[view]}
          empty={
            <EmptyState
              icon={Gauge}
              title="Nothing has been used"
              command="fleetbook call AGENT 'Hello'"
            >
              <p>Calls, tokens and cost are summed here.</p>
            </EmptyState>
          }
        />
      )}
    </Page>
  );
}
