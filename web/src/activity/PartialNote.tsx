import { formatCount } from "../ui/format";
import type { Activity } from "./useActivity";

/** Says so when the span has more calls than the server counts. */
export function PartialNote({ activity: { buckets, is_partial } }: { activity: Activity }) {
  if (!is_partial) return null;
  const counted = buckets.reduce((sum, { calls }) => sum + calls, 0);
  return (
    <p className="muted">
      These figures cover only the newest {formatCount(counted)} calls of the span.
    </p>
  );
}
