import { EntryPanel } from "../audit/EntryPanel";
import { useMay } from "../session/roles";
import { useParameter } from "../ui/address";
import { Page } from "../ui/Page";
import { useViews } from "../ui/Tabs";
import { Changes } from "./Changes";
import { Reach } from "./Reach";
import { Unused } from "./Unused";

const ABOUT = {
  Changes: "What a fleet folder would change, before it goes live.",
  Reach: "Who can reach a tool, a model or a resource, and by what path.",
  Unused: "Permissions that no recorded act has needed.",
};

export default function PlanPage() {
  const mayPlan = useMay()("readFleet");
  const { view, tabs } = useViews(mayPlan ? "Changes" : "Reach", mayPlan && "Reach", "Unused");
  // Leaving for the audit log would lose the plan.
  const entry = useParameter("entry");
  return (
    <Page title="Plan" about={ABOUT[view]} panel={entry && <EntryPanel key={entry} id={entry} />}>
      {tabs}
      {view === "Changes" && <Changes />}
      {view === "Reach" && <Reach />}
      {view === "Unused" && <Unused />}
    </Page>
  );
}
