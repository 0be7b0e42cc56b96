import { formatCountOf } from "../ui/format";

/** No later check can tell of what an import left out, so its remarks stay until dismissed. */
export function ImportRemarks({ count, onDismiss }: { count: number; onDismiss: () => void }) {
  if (count === 0) return null;
  return (
    <div className="notice stage-notice" data-severity="warning" role="alert">
      <p>The import left {formatCountOf(count, "remark")} on what it could not carry over.</p>
      <button className="button" onClick={onDismiss}>
        Dismiss the remarks
      </button>
    </div>
  );
}
