import "./StatusCounts.css";

import { type Status, STATUS_MEANINGS, STATUSES } from "../live/status";
import { formatCount } from "../ui/format";
import { pushQuery } from "../ui/address";
import { StatusMark } from "../ui/StatusMark";

interface Props {
  counts: Record<Status, number>;
  chosen: Status | "";
}

/** How many agents have each status. Each count is also the switch for its filter. */
export function StatusCounts({ counts, chosen }: Props) {
  const total = STATUSES.reduce((sum, status) => sum + counts[status], 0);

  return (
    <div className="status-counts" role="group" aria-label="Status">
      <button aria-pressed={!chosen} onClick={() => pushQuery({ status: "" })}>
        <span className="status-counts-all">All agents</span> <Count value={total} />
      </button>
      {STATUSES.map((status) => (
        <button
          key={status}
          title={STATUS_MEANINGS[status]}
          aria-pressed={status === chosen}
          onClick={() => pushQuery({ status: status === chosen ? "" : status })}
        >
          <StatusMark status={status} /> <Count value={counts[status]} />
        </button>
      ))}
    </div>
  );
}

function Count({ value }: { value: number }) {
  return <strong className={value === 0 ? "muted" : undefined}>{formatCount(value)}</strong>;
}
