import { Radar } from "lucide-react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useLive } from "../live/useLive";
import { useSwitches } from "../switches/switches";
import { pushQuery } from "../ui/address";
import { EmptyState } from "../ui/EmptyState";
import { FormValues } from "../ui/Field";
import { formatCost, formatCount, formatTime } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { Stats } from "../ui/Stats";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { Effects } from "./Effects";
import { Party } from "./Party";
import { timeFrom, timeInput, useHourAgo, useTimeParameter } from "./time";

type Radius = Schemas["BlastRadius"];

/** A report may be megabytes long. */
const POLL_MS = 30_000;
const PARTIES_AT_A_TIME = 5;

const REACHED: Column<Schemas["Reached"]>[] = [
  { title: "Who", cell: (it) => <Party {...it} /> },
  { title: "Effects", cell: ({ effects }) => formatCount(effects), width: 6, isAtEnd: true },
];

/** What an agent has touched: by default since its containment's time, or else in the last hour. */
export function BlastRadius({ id, uuid }: { id: string; uuid: string }) {
  const switches = useSwitches();
  const own = switches.items?.find(({ scope, target }) => scope === "agent" && target === id);
  const hourAgo = useHourAgo();
  const since = useTimeParameter("since") ?? own?.since ?? hourAgo;
  const query = { since, until: useTimeParameter("until") };
  const radius = useLive(
    ["radius", uuid, query],
    (signal) =>
      api.GET("/v1/agents/{id}/radius", { params: { path: { id: uuid }, query }, signal }),
    { everyMs: POLL_MS, enabled: Boolean(switches.items ?? switches.error) },
  );

  return (
    <div className="stack">
      <form
        className="cluster"
        onSubmit={(event) => {
          event.preventDefault();
          pushQuery({ since: timeFrom(new FormValues(event.currentTarget), "since"), until: "" });
        }}
      >
        <label className="cluster">
          Since <input key={since} className="field" name="since" {...timeInput(since)} />
        </label>
        <button className="button">Show</button>
        {query.until && (
          <p className="muted">
            Until {formatTime(query.until)}. <Link change={{ until: "" }}>Show the newest</Link>
          </p>
        )}
      </form>
      <Loaded from={radius}>{(it) => <Report radius={it} />}</Loaded>
    </div>
  );
}

function Report({ radius }: { radius: Radius }) {
  const { effects, reached, recorded_from } = radius;
  const parties = useShown(reached, null, PARTIES_AT_A_TIME);
  return (
    <>
      <Stats
        figures={{
          Effects: formatCount(effects.length) + (radius.is_partial ? "+" : ""),
          Reached: formatCount(reached.length),
          Committed: formatCost(radius.amount_usd),
          "Acts not let through": formatCount(radius.refused),
        }}
      />
      {radius.is_partial && <Older radius={radius} />}
      {recorded_from && (
        <p className="muted">The audit log goes back only to {formatTime(recorded_from)}.</p>
      )}
      {effects.length === 0 ? (
        <EmptyState
          icon={Radar}
          title="It has done nothing in this time"
          command="fleetbook radius AGENT --since 7d"
        >
          <p>Each call, tool use, message, finding and note is listed, with who took it in.</p>
        </EmptyState>
      ) : (
        <>
          <Section title="Whom it reached">
            <Table
              label="Reached"
              list={parties}
              columns={REACHED}
              keyOf={({ kind, name }) => `${kind} ${name}`}
              empty="Nobody took anything in."
            />
          </Section>
          <Effects effects={effects} />
        </>
      )}
    </>
  );
}

/**
 * Acts, findings and notes are cut off separately, and the most numerous sort is one that was.
 * Its oldest may share a millisecond with some that were left out, so the next report overlaps.
 */
function Older({ radius: { since, effects } }: { radius: Radius }) {
  const sortOf = ({ kind }: Schemas["Effect"]) =>
    ["finding", "note"].includes(kind) ? kind : "act";
  const sorts = ["act", "finding", "note"].map((sort) =>
    effects.filter((it) => sortOf(it) === sort),
  );
  const most = Math.max(...sorts.map(({ length }) => length));
  const ends = sorts.filter(({ length }) => length === most).map((it) => it.at(-1)?.at ?? since);
  const until = new Date(Math.max(...ends.map((at) => Date.parse(at))) + 1).toISOString();
  return (
    <p className="muted">
      There are older effects than these, which the figures leave out.{" "}
      <Link change={{ since, until }}>Show those</Link>
    </p>
  );
}
