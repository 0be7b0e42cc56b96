import type { AgentDetail } from "../api/types";
import { Age, LastSeenAge } from "../live/Age";
import { Badge } from "../ui/Badge";
import { formatDuration, formatTime, formatWord } from "../ui/format";
import { Fact, FactSection } from "../ui/Facts";

type Presence = AgentDetail["presence"];

const REASONS: Record<Presence["reason"], string> = {
  never_heard: "it has never been heard from",
  registered: "it registered",
  heartbeat: "it sent a heartbeat",
  wrote: "it used the board, or sent a message or a call",
  server_restarted: "it has not been heard from since the server restarted",
  timed_out: "its heartbeats stopped",
  deregistered: "it deregistered",
  exited: "its program exited",
  imported: "it was imported from another registry",
  probe_passed: "it passed a health probe",
  probe_failed: "its health probes failed",
  answered: "it answered a call",
  built_in: "Fleetbook runs it itself",
};

export function describePresence({ state, reason }: Presence): string {
  return `${formatWord(state)}: ${REASONS[reason]}`;
}

export function PresenceSection({ agent }: { agent: AgentDetail }) {
  const { reason, since } = agent.presence;
  return (
    <FactSection title="Presence">
      <Fact label="State">{describePresence(agent.presence)}</Fact>
      <Fact label="Since">
        {formatTime(since)}{" "}
        <span className="muted">
          (<Age of={since} />)
        </span>
      </Fact>
      <Fact label="Last seen">
        {reason !== "built_in" && agent.last_seen_at && <LastSeenAge agent={agent} />}
      </Fact>
      <Fact label="Lapses after">
        {reason !== "built_in" && `${formatDuration(agent.timeout_ms)} of silence`}
      </Fact>
      <Fact label="Standing">{agent.standing !== "active" && <Badge word={agent.standing} />}</Fact>
      <Fact label="Archived">{agent.archived_at && formatTime(agent.archived_at)}</Fact>
      <Fact label="Task">{agent.task_title}</Fact>
      <Fact label="Task id">{agent.task_id && <code>{agent.task_id}</code>}</Fact>
    </FactSection>
  );
}
