import { Plus, Upload, Workflow } from "lucide-react";

import { api } from "../api/client";
import { useWholeList } from "../live/useWholeList";
import { useMay } from "../session/roles";
import { EmptyState } from "../ui/EmptyState";
import { Listing } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { FlowList } from "./FlowList";

export default function FlowsPage() {
  const flows = useWholeList(
    ["flows"],
    (query, signal) => api.GET("/v1/flows", { params: { query }, signal }),
    {
      on: ["fleet", "agent"],
    },
  );
  const empty = (
    <EmptyState icon={Workflow} title="No flows yet" command="fleetbook flow import FILE">
      <p>An operator can draw one on the canvas, or import one from Chronos or Flowise.</p>
    </EmptyState>
  );

  return (
    <Page
      title="Flows"
      about="Agents that Fleetbook runs itself. Call them as you do any other."
      actions={useMay()("administer") && <Actions />}
    >
      <Listing list={flows} empty={empty}>
        {(flows) => <FlowList flows={flows} />}
      </Listing>
    </Page>
  );
}

function Actions() {
  return (
    <>
      <a className="button" href="/canvas?import">
        <Upload /> Import
      </a>
      <a className="button primary" href="/canvas">
        <Plus /> New flow
      </a>
    </>
  );
}
