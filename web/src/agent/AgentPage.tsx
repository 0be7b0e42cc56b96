import { ActivityCharts } from "../activity/ActivityCharts";
import type { AgentDetail } from "../api/types";
import { BudgetTable } from "../budgets/BudgetTable";
import { UsageTable } from "../budgets/UsageTable";
import { CallTable } from "../calls/CallTable";
import { BlastRadius } from "../containment/BlastRadius";
import { statusOf } from "../live/status";
import { useMay } from "../session/roles";
import { Avatar } from "../ui/Avatar";
import { Badge } from "../ui/Badge";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Section } from "../ui/Section";
import { StatusMark } from "../ui/StatusMark";
import { useViews } from "../ui/Tabs";
import { AgentActions } from "./AgentActions";
import { AgentClaims } from "./AgentClaims";
import { AgentInbox } from "./AgentInbox";
import { AgentTools } from "./AgentTools";
import { CardDetails } from "./CardDetails";
import { CardSection } from "./CardSection";
import { KeyCollection } from "./KeyCollection";
import { ManifestSection } from "./ManifestSection";
import { PresenceHistory } from "./PresenceHistory";
import { PresenceSection } from "./PresenceSection";
import { ProfileSection } from "./ProfileSection";
import { TryIt } from "./TryIt";
import { useAgent } from "./useAgent";

export default function AgentPage({ id }: { id: string }) {
  const may = useMay();
  const { agent, problem } = useAgent(id);
  const { view, tabs } = useViews(
    "Summary",
    may("oversee") && "Calls",
    may("oversee") && "Spend",
    may("oversee") && "Tools",
    may("oversee") && "Inbox",
    may("oversee") && "Blast radius",
    may("readBoard") && "Claims",
    may("call") && Boolean(agent?.runtime) && "Try it",
  );

  return (
    <Page
      title={agent?.name ?? id}
      parent={{ label: "Agents", to: "/agents" }}
      picture={agent && <Avatar id={id} digest={agent.avatar} />}
      mark={agent && <Marks {...agent} />}
      about={agent?.title ?? agent?.role}
      actions={agent && may("manage") && <AgentActions agent={agent} />}
    >
      {problem && <Notice>{problem}</Notice>}
      {agent && (
        <>
          {tabs}
          {view === "Summary" && <Summary agent={agent} />}
          {view === "Calls" && (
            <div className="stack">
              <ActivityCharts agent={id} />
              <CallTable filters={{ agent: id }} empty="It has not been called." />
            </div>
          )}
          {view === "Spend" && (
            <div className="stack">
              <Section title="Limits that bind it">
                <BudgetTable agent={id} empty="No budget binds it." />
              </Section>
              <Section title="The last thirty days">
                <UsageTable by="day" agent={id} empty="It has used nothing." />
              </Section>
            </div>
          )}
          {view === "Tools" && <AgentTools agent={agent} />}
          {view === "Inbox" && <AgentInbox id={id} />}
          {view === "Blast radius" && <BlastRadius id={id} uuid={agent.uuid} />}
          {view === "Claims" && <AgentClaims id={id} />}
          {view === "Try it" && <TryIt id={id} />}
        </>
      )}
    </Page>
  );
}

function Marks(agent: AgentDetail) {
  return (
    <>
      <StatusMark status={statusOf(agent)} />
      {agent.standing !== "active" && <Badge word={agent.standing} />}
      {agent.archived_at && <Badge word="archived" />}
    </>
  );
}

function Summary({ agent }: { agent: AgentDetail }) {
  const { id, profile } = agent;
  const may = useMay();
  return (
    <div className="stack">
      {may("manage") && <KeyCollection id={id} waiting={agent.key_waiting} />}
      <div className="split">
        <div className="box">
          <h2 className="visually-hidden">What it may do</h2>
          <CardSection agent={agent} />
          <CardDetails view={agent} />
        </div>
        <div className="box">
          <h2 className="visually-hidden">What it is doing</h2>
          <PresenceSection agent={agent} />
          {may("oversee") && <PresenceHistory id={id} />}
          <ProfileSection profile={profile} />
          {profile?.manifest && <ManifestSection manifest={profile.manifest} />}
        </div>
      </div>
    </div>
  );
}
