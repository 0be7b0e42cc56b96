import { Bot, Plus } from "lucide-react";

import { AgentPanel } from "../agent/AgentPanel";
import { useFleet } from "../live/LiveFleetProvider";
import { useMay } from "../session/roles";
import { pushQuery, useParameter } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { Link } from "../ui/Link";
import { Page } from "../ui/Page";
import { FilterableRoster } from "./FilterableRoster";
import { FleetProblems } from "./FleetProblems";
import { MassSilence } from "./MassSilence";
import { RegisterDialog } from "./RegisterDialog";

export default function RosterPage() {
  const may = useMay();
  const entries = useFleet(({ entries }) => entries);
  const selectedId = useParameter("agent") ?? "";
  const isRegistering = useParameter("new") === "agent";
  const close = () => pushQuery({ agent: "", new: "" });

  return (
    <Page
      title="Agents"
      actions={
        may("manage") && (
          <Link className="button primary" change={{ new: "agent" }}>
            <Plus /> Register agent
          </Link>
        )
      }
      panel={selectedId && <AgentPanel key={selectedId} id={selectedId} onClose={close} />}
    >
      <MassSilence />
      <FleetProblems />
      {entries === undefined ? (
        <p className="page-loading">Loading agents…</p>
      ) : entries.length === 0 ? (
        <EmptyState icon={Bot} title="No agents yet" command="fleetbook run my-agent -- sleep 600">
          <p>
            Any program can be an agent. Those from a <code>library</code> folder wait in{" "}
            <Link to="/library">the library</Link>.
          </p>
        </EmptyState>
      ) : (
        <FilterableRoster entries={entries} selectedId={selectedId} />
      )}
      {isRegistering && may("manage") && <RegisterDialog onClose={close} />}
    </Page>
  );
}
