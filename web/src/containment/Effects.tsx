import { useMemo } from "react";

import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { FacetSelect } from "../search/FacetSelect";
import { useParameter } from "../ui/address";
import { formatDollars, formatWord } from "../ui/format";
import type { Target } from "../ui/Link";
import { Section } from "../ui/Section";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { Party } from "./Party";

type Effect = Schemas["Effect"] & { index: number };

const MOST_CONSUMERS = 3;

const COLUMNS: Column<Effect>[] = [
  { title: "What", cell: ({ what, kind }) => what || formatWord(kind) },
  { title: "Kind", cell: ({ kind }) => formatWord(kind), width: 6, isMinor: true },
  { title: "By", cell: ({ by }) => <AgentLink id={by} />, width: 10, isMinor: true },
  { title: "Taken in by", cell: (it) => <Consumers {...it} /> },
  {
    title: "Amount",
    cell: ({ amount_usd }) => (amount_usd ? formatDollars(amount_usd) : "–"),
    width: 6,
    isAtEnd: true,
    isMinor: true,
  },
  { title: "When", cell: ({ at }) => <When at={at} />, width: 5.5, isAtEnd: true },
];

/** A blast radius's effects, a page at a time. */
export function Effects({ effects }: { effects: Schemas["Effect"][] }) {
  const kind = useParameter("kind");
  const kinds = useMemo(() => [...new Set(effects.map((it) => it.kind))], [effects]);
  const matches = useMemo(
    () => effects.filter((it) => !kind || it.kind === kind).map((it, index) => ({ ...it, index })),
    [effects, kind],
  );
  return (
    <Section
      title="Effects"
      aside={<FacetSelect facet="kind" values={kinds} chosen={kind} labelOf={formatWord} />}
    >
      <Table
        label="Effects"
        list={useShown(matches, null)}
        columns={COLUMNS}
        keyOf={({ index }) => index}
        linkOf={recordOf}
        empty="There is none of this kind."
      />
    </Section>
  );
}

function recordOf({ kind, id, number }: Effect): Target {
  if (kind === "finding") return { to: "/board", change: { task: id ?? "" } };
  if (kind === "note") return { to: "/board", change: { view: "notes", note: id ?? "" } };
  return { to: "/audit-log", change: { entry: String(number ?? "") } };
}

function Consumers({ consumers }: Effect) {
  if (consumers.length === 0) return <span className="muted">Nobody</span>;
  return (
    <>
      {consumers.slice(0, MOST_CONSUMERS).map(({ uptake, ...party }, index) => (
        <span key={index}>
          {index > 0 && ", "}
          <Party {...party} />
          {uptake !== "taken" && <span className="muted"> ({uptake})</span>}
        </span>
      ))}
      {consumers.length > MOST_CONSUMERS && ` +${consumers.length - MOST_CONSUMERS}`}
    </>
  );
}
