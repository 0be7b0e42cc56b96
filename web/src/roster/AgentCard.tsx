import "./AgentCard.css";

import { Cpu, CornerDownRight } from "lucide-react";
import { memo } from "react";

import { LastSeenAge } from "../live/Age";
import type { RosterEntry } from "../live/roster";
import { Avatar } from "../ui/Avatar";
import { QueryLink } from "../ui/QueryLink";
import { StatusMark } from "../ui/StatusMark";

/** About what fits on the narrowest card, counting each chip's padding as three characters. */
const CAPABILITY_LINE_LENGTH = 40;

interface Props {
  entry: RosterEntry;
  selected: boolean;
}

export const AgentCard = memo(function AgentCard({ entry: { agent, status }, selected }: Props) {
  const task = agent.task_title ?? agent.task_id;
  const position = [agent.role, agent.team, agent.tier && `Tier ${agent.tier}`]
    .filter(Boolean)
    .join(" · ");

  return (
    <QueryLink
      className="agent-card"
      change={{ agent: agent.id }}
      data-status={status}
      aria-current={selected}
    >
      <Avatar id={agent.id} digest={agent.avatar} />
      <div className="agent-card-title">
        <h2 className="truncate">{agent.name}</h2>
        {agent.standing !== "active" && <span className="chip alarming">{agent.standing}</span>}
        <StatusMark status={status} />
      </div>
      <div className="agent-card-identity">
        <code className="truncate">{agent.id}</code>
        {position && <span className="truncate">{position}</span>}
      </div>
      <p className="agent-card-description">
        {agent.description ?? (task ? "" : "No current task")}
      </p>
      {task && (
        <div className="agent-card-task">
          <CornerDownRight />
          <span className="truncate">{task}</span>
        </div>
      )}
      {agent.capabilities.length > 0 && <Capabilities names={agent.capabilities} />}
      <div className="agent-card-footer">
        {agent.model && (
          <>
            <Cpu />
            <span className="truncate">{agent.model}</span>
          </>
        )}
        <span className="agent-card-age">
          <LastSeenAge agent={agent} />
        </span>
      </div>
    </QueryLink>
  );
});

function Capabilities({ names }: { names: string[] }) {
  const shown = [];
  let length = 0;
  for (const name of names) {
    length += name.length + 3;
    if (length > CAPABILITY_LINE_LENGTH && shown.length > 0) break;
    shown.push(name);
  }

  return (
    <div className="agent-card-capabilities">
      {shown.map((name, index) => (
        <span key={index} className="chip truncate">
          {name}
        </span>
      ))}
      {names.length > shown.length && <span className="chip">+{names.length - shown.length}</span>}
    </div>
  );
}
