const UNITS = [
  { suffix: "d", ms: 86_400_000 },
  { suffix: "h", ms: 3_600_000 },
  { suffix: "m", ms: 60_000 },
  { suffix: "s", ms: 1000 },
];

const counts = new Intl.NumberFormat("en");
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const dollars = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 6,
  trailingZeroDisplay: "stripIfInteger",
});

/** The largest whole unit only: `5m ago`. */
export function formatAge(ms: number): string {
  const unit = UNITS.find((unit) => ms >= unit.ms);
  return unit ? `${Math.floor(ms / unit.ms)}${unit.suffix} ago` : "just now";
}

/** Exact, in the largest unit that divides it: `5m`, `90s`, `1500ms`. */
export function formatDuration(ms: number): string {
  const unit = UNITS.find((unit) => ms % unit.ms === 0);
  return unit ? `${ms / unit.ms}${unit.suffix}` : `${ms}ms`;
}

export function formatTime(time: string): string {
  return times.format(new Date(time));
}

export function formatDollars(amount: number): string {
  return dollars.format(amount);
}

export function formatCount(count: number): string {
  return counts.format(count);
}

export function formatCountOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounded for a glance: `340 ms`, `1.2 s`. */
export function formatElapsed(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
