import "../diagram/Diagram.css";

import type { Traffic } from "../activity/traffic";
import { useRosterEntry } from "../live/LiveFleetProvider";
import { useIsForeign } from "../live/useIsForeign";
import { useParameter } from "../ui/address";
import { Avatar } from "../ui/Avatar";
import { formatCountOf } from "../ui/format";
import { Link } from "../ui/Link";
import { StatusMark } from "../ui/StatusMark";

export function AgentTile({ id, traffic }: { id: string; traffic: Traffic | undefined }) {
  const entry = useRosterEntry(id);
  const agent = entry?.agent;
  const note = traffic ? formatCountOf(traffic.calls, "call") : (agent?.title ?? agent?.role);
  const isCurrent = useParameter("agent") === id;

  if (useIsForeign(id)) {
    return (
      <div className="tile box">
        <span className="avatar" />
        <div>
          <p>
            <strong className="truncate">{id}</strong>
          </p>
          <p>
            <span className="truncate muted">{note}</span>
          </p>
        </div>
      </div>
    );
  }
  return (
    <Link className="tile box" change={{ agent: id }} aria-current={isCurrent}>
      <Avatar id={id} digest={agent?.avatar} />
      <div>
        <p>
          <strong className="truncate">{agent?.name ?? id}</strong>
          {agent?.tier && (
            <span className="chip accented" title={`Tier ${agent.tier}`}>
              <span className="visually-hidden">Tier </span>
              {agent.tier}
            </span>
          )}
        </p>
        <p>
          {entry && <StatusMark status={entry.status} />}
          <span className="truncate muted">{note}</span>
        </p>
      </div>
    </Link>
  );
}
