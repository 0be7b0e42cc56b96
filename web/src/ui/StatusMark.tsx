import "./StatusMark.css";

import { type Status, STATUS_LABELS } from "../live/status";

/** A status as a colour, a shape and a word, so that any one of them is enough. */
export function StatusMark({ status }: { status: Status }) {
  return (
    <span className="status-mark" data-status={status}>
      {STATUS_LABELS[status]}
    </span>
  );
}
