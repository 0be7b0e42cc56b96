import { Inbox } from "lucide-react";
import type { ReactNode } from "react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { EntryPanel } from "../audit/EntryPanel";
import { useItem } from "../live/useItem";
import { usePaged } from "../live/useLive";
import { AgentFilter } from "../search/AgentFilter";
import { Filters, useTyped } from "../search/Filters";
import { useParameter } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { Listing, Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { useViews } from "../ui/Tabs";
import { ApprovalCard } from "./ApprovalCard";

const STATES = {
  Pending: ["pending"],
  Approved: ["approved"],
  Refused: ["refused", "denied"],
  Expired: ["expired"],
} satisfies Record<string, Schemas["ApprovalState"][]>;

const CARDS_AT_A_TIME = 10;

export default function ApprovalsPage() {
  const id = useParameter("approval");
  // An approver has no audit log in which to see an approval's checks.
  const entry = useParameter("entry");
  const panel = entry && <EntryPanel key={entry} id={entry} />;
  return id ? <OneApproval id={id} panel={panel} /> : <Queue panel={panel} />;
}

function Queue({ panel }: { panel: ReactNode }) {
  const { view, tabs } = useViews("Pending", "Approved", "Refused", "Expired");
  const filters = {
    state: STATES[view],
    agent: useTyped("agent"),
    newest_first: view !== "Pending",
  };
  const list = usePaged(
    ["approvals", filters],
    (paging, signal) =>
      api.GET("/v1/approvals", { params: { query: { ...paging, ...filters } }, signal }),
    { on: ["approval"], limit: CARDS_AT_A_TIME },
  );
  const empty = (
    <EmptyState
      icon={Inbox}
      title={
        view === "Pending" ? "Nothing waits for approval" : `No ${view.toLowerCase()} approvals`
      }
      command="fleetbook send --as AGENT --subtype payment.sent --amount 500"
    >
      <p>An act beyond its agent’s authority waits here until someone decides.</p>
    </EmptyState>
  );

  return (
    <Page title="Approvals" panel={panel}>
      {tabs}
      <Filters names={["agent"]}>
        <AgentFilter />
      </Filters>
      <Listing list={list} empty={empty}>
        {(approvals) => (
          <div className="stack">
            {approvals.map((approval) => (
              <ApprovalCard key={approval.id} approval={approval} />
            ))}
          </div>
        )}
      </Listing>
    </Page>
  );
}

function OneApproval({ id, panel }: { id: string; panel: ReactNode }) {
  const approval = useItem(
    "approval",
    id,
    (signal) => api.GET("/v1/approvals/{id}", { params: { path: { id: Number(id) } }, signal }),
    { on: ["approval"] },
  );
  return (
    <Page title={`Approval ${id}`} parent={{ label: "Approvals", to: "/approvals" }} panel={panel}>
      <Loaded from={approval}>{(it) => <ApprovalCard key={it.id} approval={it} />}</Loaded>
    </Page>
  );
}
