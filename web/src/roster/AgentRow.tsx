import { memo, type ReactNode } from "react";

import type { AgentSummary } from "../api/types";
import { LastSeenAge } from "../live/Age";
import type { RosterEntry } from "../live/roster";
import { Avatar } from "../ui/Avatar";
import { Badge } from "../ui/Badge";
import { formatCount } from "../ui/format";
import { Link } from "../ui/Link";
import { StatusMark } from "../ui/StatusMark";

const RUNTIMES: Record<NonNullable<AgentSummary["runtime"]>, string> = {
  chat: "HTTP",
  a2a: "A2A",
  flow: "Flow",
};

interface Props {
  entry: RosterEntry;
  /** Undefined if that is not known. */
  calls: number | undefined;
  selected: boolean;
}

export const AgentRow = memo(function AgentRow({ entry, calls, selected }: Props) {
  const { agent, status } = entry;
  const task = agent.task_title ?? agent.task_id;
  const isDraft = agent.presence.reason === "built_in";

  return (
    <Link className="agent-row" change={{ agent: agent.id }} aria-current={selected}>
      <Avatar id={agent.id} digest={agent.avatar} />
      <div className="agent-row-name">
        <div>
          <h2 className="truncate">{agent.name}</h2>
          {agent.id !== agent.name && <code className="truncate muted">{agent.id}</code>}
          {agent.standing !== "active" && <Badge word={agent.standing} />}
        </div>
        <p className="truncate muted">
          {task ? `Working on: ${task}` : (agent.description ?? agent.capabilities.join(", "))}
        </p>
      </div>
      <StatusMark status={status} />
      <Cell label="Runtime" below={agent.model}>
        {agent.runtime ? RUNTIMES[agent.runtime] : isDraft ? "Draft flow" : undefined}
      </Cell>
      <Cell label="Owner, team" below={agent.team}>
        {agent.owner}
      </Cell>
      <Cell label="Calls today">{calls === undefined ? undefined : formatCount(calls)}</Cell>
      <Cell label="Last healthy">
        <LastSeenAge agent={agent} />
      </Cell>
    </Link>
  );
});

function Cell(props: { label: string; below?: string | null; children: ReactNode }) {
  const { label, below, children } = props;
  return (
    <div data-column={label}>
      {(children ?? below) && <span className="visually-hidden">{label}: </span>}
      <p className="truncate">{children}</p>
      {below && <p className="truncate muted">{below}</p>}
    </div>
  );
}

export function AgentColumns() {
  return (
    <div className="agent-row agent-columns" aria-hidden>
      <span>Agent</span>
      <span>Status</span>
      {["Runtime", "Owner, team", "Calls today", "Last healthy"].map((label) => (
        <span key={label} data-column={label}>
          {label}
        </span>
      ))}
    </div>
  );
}
