import type { Schemas } from "../api/types";

export const HOUR_MS = 3_600_000;

/** The order of names, in which `agent-9` comes before `agent-10`. */
export const collator = new Intl.Collator(undefined, { numeric: true });

const UNKNOWN = "–";

const UNITS = [
  { suffix: "d", ms: 86_400_000 },
  { suffix: "h", ms: HOUR_MS },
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
const costs = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const smallCosts = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  maximumSignificantDigits: 2,
});

/** The largest whole unit only: `5m ago`. */
export function formatAge(ms: number): string {
  const unit = UNITS.find((unit) => ms >= unit.ms);
  return unit ? `${Math.floor(ms / unit.ms)}${unit.suffix} ago` : "just now";
}

/** The largest whole unit only: `in 5m`. */
export function formatWait(ms: number): string {
  const unit = UNITS.find((unit) => ms >= unit.ms);
  return unit ? `in ${Math.floor(ms / unit.ms)}${unit.suffix}` : "now";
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

/** Rounded for a glance: to the cent, or below ten cents to two digits. */
export function formatCost(amount: number | null | undefined): string {
  if (amount == null) return UNKNOWN;
  return (amount > 0 && amount < 0.1 ? smallCosts : costs).format(amount);
}

/** One of the API's words, for a person: `timed_out` is `Timed out`. */
export function formatWord(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).toLowerCase().replaceAll("_", " ");
}

export function formatCount(count: number): string {
  return counts.format(count);
}

export function formatTokens(usage: Schemas["Usage"] | null | undefined): string {
  return usage ? formatCount(usage.input_tokens + usage.output_tokens) : UNKNOWN;
}

export function formatCountOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounded for a glance: `340 ms`, `1.2 s`. */
export function formatElapsed(ms: number | null | undefined): string {
  if (ms == null) return UNKNOWN;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
