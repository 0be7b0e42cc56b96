import { Scissors } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import { AgentFilter } from "../search/AgentFilter";
import { Filters } from "../search/Filters";
import { PeriodFilter, useSince } from "../search/PeriodFilter";
import { useParameter } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { formatCount, formatCountOf, formatTime, formatWord } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { useScan } from "./useScan";

const COLUMNS: Column<Schemas["UnusedPermission"]>[] = [
  { title: "Agent", cell: ({ agent }) => <AgentLink id={agent} /> },
  { title: "Kind", cell: ({ kind }) => formatWord(kind), width: 6 },
  { title: "Permission", cell: ({ name }) => <code>{name}</code> },
];

export function Unused() {
  const filters = { agent: useParameter("agent"), since: useSince() };
  const scan = useScan(filters, (query: typeof filters, signal) =>
    unwrap(api.GET("/v1/unused-permissions", { params: { query }, signal })),
  );
  return (
    <>
      <Filters names={["agent", "period"]}>
        <AgentFilter />
        <PeriodFilter />
        <button
          className="button primary"
          aria-disabled={scan.isRunning}
          onClick={() => scan.start(filters)}
        >
          Find unused
        </button>
      </Filters>
      {scan.request ? (
        <Loaded from={scan}>{(found) => <Permissions {...found} />}</Loaded>
      ) : (
        <EmptyState icon={Scissors} title="No search yet" command="fleetbook unused --since 30d">
          <p>The search reads the audit log, which takes a few seconds in a large fleet.</p>
        </EmptyState>
      )}
    </>
  );
}

function Permissions({ items, total, since }: Schemas["UnusedList"]) {
  const rows = items.map((it, index) => ({ ...it, index }));
  return (
    <div className="stack tight">
      <p className="muted" role="status">
        {formatCountOf(total, "unused permission")}.
        {since && ` Acts were counted from ${formatTime(since)} on.`}
        {total > items.length &&
          ` The first ${formatCount(items.length)} are listed. Name an agent to see its own.`}
      </p>
      <Table
        label="Unused permissions"
        list={useShown(rows, null)}
        columns={COLUMNS}
        keyOf={({ index }) => index}
        empty="Every permission has been used."
      />
    </div>
  );
}
