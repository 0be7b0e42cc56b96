import type { FlowSummary } from "../api/types";

/** What callers get: a file, a published version, or nothing yet. */
export function FlowStanding({ flow }: { flow: FlowSummary }) {
  if (flow.path) return <span className="chip truncate">{flow.path}</span>;
  if (!flow.is_published) return <span className="chip">Draft</span>;
  return (
    <>
      <span className="chip accented truncate">Version {flow.version}</span>
      {flow.has_changes && <span className="chip truncate">Unpublished changes</span>}
    </>
  );
}
