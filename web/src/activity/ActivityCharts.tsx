import { formatCost, formatCount, formatElapsed } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { Chart } from "./Chart";
import { PartialNote } from "./PartialNote";
import { SpanChoice } from "./SpanChoice";
import { type Activity, useActivity } from "./useActivity";

/** Calls, latency and spend: the fleet's, or one agent's. */
export function ActivityCharts({ agent }: { agent?: string }) {
  return (
    <Section title="Activity" aside={<SpanChoice />}>
      <Loaded from={useActivity(agent)}>{(activity) => <Charts activity={activity} />}</Loaded>
    </Section>
  );
}

function Charts({ activity }: { activity: Activity }) {
  const { buckets } = activity;
  const times = buckets.map(({ start }) => start);
  const of = (field: "calls" | "failures" | "usd" | "tokens" | "p50_ms" | "p95_ms") =>
    buckets.map((bucket) => bucket[field] ?? null);
  const total = (field: Parameters<typeof of>[0]) =>
    of(field).reduce<number>((sum, it) => sum + (it ?? 0), 0);
  const latest = buckets.findLast(({ p50_ms }) => p50_ms != null);

  return (
    <>
      <div className="charts">
        <Chart
          title="Calls"
          figure={formatCount(total("calls"))}
          remark={`${formatCount(total("failures"))} failed`}
          shape="bars"
          times={times}
          format={formatCount}
          series={[
            { label: "All", tone: "active", values: of("calls") },
            { label: "Failed", tone: "bad", values: of("failures") },
          ]}
        />
        <Chart
          title="Latency"
          figure={latest?.p50_ms == null ? "–" : formatElapsed(latest.p50_ms)}
          remark="latest median"
          shape="lines"
          times={times}
          format={formatElapsed}
          series={[
            { label: "p95", tone: "warning", values: of("p95_ms") },
            { label: "Median", tone: "active", values: of("p50_ms") },
          ]}
        />
        <Chart
          title="Spend"
          figure={formatCost(total("usd"))}
          remark={`${formatCount(total("tokens"))} tokens`}
          shape="bars"
          times={times}
          format={formatCost}
          series={[{ label: "Known cost", tone: "good", values: of("usd") }]}
        />
      </div>
      <PartialNote activity={activity} />
    </>
  );
}
