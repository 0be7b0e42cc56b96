import "./Chart.css";

import { type PointerEvent, useState } from "react";

import type { Tone } from "../ui/Badge";

interface Series {
  label: string;
  tone: Tone;
  /** One for each time. `null` is a gap. */
  values: (number | null)[];
}

interface Props {
  title: string;
  figure: string;
  remark: string;
  shape: "bars" | "lines";
  times: string[];
  /** Each is drawn over the one before it. */
  series: Series[];
  format: (value: number) => string;
}

const DAY_MS = 86_400_000;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayAndClock = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  hour: "numeric",
  minute: "2-digit",
});

/** A figure, and its course over time. Pointing at the plot reads off that moment's values. */
export function Chart({ title, figure, remark, shape, times, series, format }: Props) {
  const [pointed, setPointed] = useState<number>();
  const peak = Math.max(0, ...series.flatMap(({ values }) => values.map((it) => it ?? 0)));
  const moments = times.map((time) => Date.parse(time));
  const isLong = (moments.at(-1) ?? 0) - (moments[0] ?? 0) > DAY_MS / 2;
  const timeAt = (index: number) => (isLong ? dayAndClock : clock).format(moments[index]);
  const valueAt = (value: number | null | undefined) => (value == null ? "–" : format(value));

  function point({ clientX, currentTarget }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const index = Math.floor(((clientX - left) / width) * times.length);
    setPointed(Math.max(0, Math.min(index, times.length - 1)));
  }

  return (
    <figure className="chart box" aria-label={title}>
      <figcaption>
        <span className="muted">{title}</span>
        <p>
          <strong>{figure}</strong> <span className="muted">{remark}</span>
        </p>
      </figcaption>
      <span className="chart-scale">{peak > 0 && format(peak)}</span>
      <svg
        role="img"
        aria-label={`${title} since ${timeAt(0)}, with a peak of ${format(peak)}`}
        viewBox={`0 0 ${times.length} 1`}
        preserveAspectRatio="none"
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        {pointed !== undefined && <rect x={pointed} width={1} height={1} />}
        {series.map(({ label, tone, values }) => {
          const heights = values.map((value) => value && value / peak);
          const d = shape === "bars" ? barsPath(heights) : linePath(heights);
          return <path key={label} className={`chart-${shape}`} data-tone={tone} d={d} />;
        })}
      </svg>
      <div className="chart-legend">
        <span>{timeAt(pointed ?? 0)}</span>
        {series.map(({ label, tone, values }) => (
          <span key={label} className="dotted" data-tone={tone}>
            {label} {pointed !== undefined && valueAt(values[pointed])}
          </span>
        ))}
      </div>
    </figure>
  );
}

function barsPath(heights: (number | null)[]): string {
  return heights
    .map((it, x) => (it ? `M${x + 0.15} 1v${-Math.max(it, 0.02)}h0.7V1z` : ""))
    .join("");
}

/** A value between two gaps is a line of no length, which the round cap makes a dot. */
function linePath(heights: (number | null)[]): string {
  const stepTo = (height: number, x: number) =>
    `${heights[x - 1] == null ? "M" : "L"}${x + 0.5} ${1 - height}h0`;
  return heights.map((height, x) => (height === null ? "" : stepTo(height, x))).join("");
}
