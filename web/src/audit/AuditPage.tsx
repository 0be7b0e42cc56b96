import { Download, ScrollText, ShieldCheck } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { RedactionView } from "../redaction/RedactionView";
import { AgentFilter } from "../search/AgentFilter";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, TextFilter, useTyped } from "../search/Filters";
import { PeriodFilter, useSince } from "../search/PeriodFilter";
import { useMay } from "../session/roles";
import { Action } from "../ui/Action";
import { addressOf, useParameter } from "../ui/address";
import { Badge, toneOf } from "../ui/Badge";
import { Copyable } from "../ui/Copyable";
import { EmptyState } from "../ui/EmptyState";
import { formatCount } from "../ui/format";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { useViews } from "../ui/Tabs";
import { Worded } from "../ui/Worded";
import { type Entry, type EntryFilters, gistOf, outcomeOf, useEntries } from "./entries";
import { EntryPanel } from "./EntryPanel";

const FAMILIES = `agent approval audit board breaker budget call card credential fleet flow health
  http key memory message mission receipt run server sla spawn spend sso switch tool tools vault
  webhook`.split(/\s+/);

const COLUMNS: Column<Entry>[] = [
  {
    title: "Kind",
    cell: (it) => (
      <span className="dotted" data-tone={toneOf(outcomeOf(it))}>
        {it.kind}
      </span>
    ),
  },
  {
    title: "Agent",
    cell: ({ agent }) => agent && <AgentLink id={agent} />,
  },
  {
    title: "Detail",
    cell: (it) => (
      <span className="muted">
        {it.verdict?.flag && <Badge word="flagged" tone="warning" />}{" "}
        <Worded message={gistOf(it)} />
      </span>
    ),
    isMinor: true,
    width: 26,
  },
  { title: "Key", cell: ({ actor }) => actor, width: 8, isMinor: true },
  { title: "Entry", cell: ({ number }) => number, width: 5, isAtEnd: true, isMinor: true },
  { title: "When", cell: ({ at }) => <When at={at} />, width: 5.5, isAtEnd: true },
];

export default function AuditPage() {
  const may = useMay();
  const { view, tabs } = useViews("Entries", "Redaction");
  const entry = useParameter("entry");
  const filters = {
    kind: useParameter("kind"),
    agent: useTyped("agent"),
    actor: useTyped("key"),
    since: useSince(),
    flagged: useParameter("flag") === "flagged" || undefined,
  };
  const { kind = "", agent = "", actor = "", since = "" } = filters;
  const flagged = filters.flagged ? "true" : "";
  const csv = (exact = "") =>
    addressOf("/v1/audit/export", { format: "csv", exact, kind, agent, actor, since, flagged });

  return (
    <Page
      title="Audit log"
      panel={entry && <EntryPanel key={entry} id={entry} />}
      actions={
        <>
          {may("readFleet") && (
            <Action
              label="Verify the chain"
              icon={ShieldCheck}
              run={() => unwrap(api.GET("/v1/audit/verification"))}
              outcome={(result) => <Verification {...result} />}
            />
          )}
          <a className="button" href={csv()} download="audit.csv" title="Redacted as policy says">
            <Download /> Export
          </a>
          {may("readExact") && (
            <a
              className="button"
              href={csv("true")}
              download="audit-exact.csv"
              title="As stored, with nothing redacted"
            >
              <Download /> Export exact
            </a>
          )}
        </>
      }
    >
      {tabs}
      {view === "Entries" ? <Entries filters={filters} current={entry} /> : <RedactionView />}
    </Page>
  );
}

function Entries({ filters, current }: { filters: EntryFilters; current: string | undefined }) {
  return (
    <>
      <Filters names={["kind", "agent", "key", "flag", "period"]}>
        <FacetSelect facet="kind" values={FAMILIES} chosen={filters.kind} />
        <AgentFilter />
        <TextFilter name="key" />
        <FacetSelect
          facet="flag"
          values={["flagged"]}
          chosen={filters.flagged ? "flagged" : undefined}
          labelOf={() => "Outside its capabilities"}
        />
        <PeriodFilter />
      </Filters>
      <Table
        label="Entries"
        list={useEntries(filters)}
        columns={COLUMNS}
        keyOf={({ number }) => number}
        linkOf={({ number }) => ({ change: { entry: String(number) } })}
        current={current}
        empty={
          <EmptyState
            icon={ScrollText}
            title="No entries"
            command="fleetbook send --as AGENT --subtype report.daily"
          >
            <p>Every verdict and every administrative change is recorded here.</p>
          </EmptyState>
        }
      />
    </>
  );
}

function Verification({ fault, entries, last, digest }: Schemas["AuditVerification"]) {
  if (fault) return <Notice>{fault}</Notice>;
  return (
    <>
      <p>
        <strong>The chain is whole,</strong> through {formatCount(entries)} entries. To detect a
        later rewrite, keep the digest of entry {last} somewhere else.
      </p>
      <Copyable text={digest} what="digest" />
    </>
  );
}
