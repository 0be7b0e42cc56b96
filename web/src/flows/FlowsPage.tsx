import "./FlowsPage.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Plus, Upload, Workflow } from "lucide-react";

import { api, errorMessage, unwrap } from "../api/client";
import { everyItem } from "../api/paging";
import type { Session } from "../api/types";
import { useFleet } from "../live/LiveFleetProvider";
import { mayEditFlows } from "../session/roles";
import { EmptyState } from "../ui/EmptyState";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { FlowList } from "./FlowList";

export function FlowsPage({ session }: { session: Session }) {
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const { data: flows, error } = useQuery({
    queryKey: ["flows", cardsVersion],
    queryFn: ({ signal }) => everyItem((request) => unwrap(api.GET("/v1/flows", request)), signal),
    placeholderData: keepPreviousData,
  });
  const actions = mayEditFlows(session) && <Actions />;

  return (
    <Page title="Flows" panel={null}>
      {error && <Notice>{errorMessage(error)}</Notice>}
      {flows === undefined ? (
        !error && <p className="page-loading">Loading flows…</p>
      ) : flows.length === 0 ? (
        <EmptyState icon={Workflow} title="No flows yet">
          <p>
            A flow is an agent that Fleetbook runs itself.{" "}
            {actions
              ? "Draw one on the canvas, or import one from Chronos or Flowise."
              : "An operator can draw one on the canvas."}
          </p>
          {actions}
        </EmptyState>
      ) : (
        <>
          <div className="flows-heading">
            <p className="muted">
              Agents that Fleetbook runs itself. Call them as you do any other.
            </p>
            {actions}
          </div>
          <FlowList flows={flows} />
        </>
      )}
    </Page>
  );
}

function Actions() {
  return (
    <div className="flows-actions">
      <a className="button" href="/canvas?import">
        <Upload /> Import
      </a>
      <a className="button primary" href="/canvas">
        <Plus /> New flow
      </a>
    </div>
  );
}
