import { useState } from "react";

import { useLiveFleet } from "../live/LiveFleetProvider";
import { useParameter } from "../ui/address";
import type { FormValues } from "../ui/Field";
import { HOUR_MS } from "../ui/format";

/** An hour before this was first shown, by the server's clock. */
export function useHourAgo(): string {
  const { lastSeen } = useLiveFleet();
  return useState(() => new Date(lastSeen.now() - HOUR_MS).toISOString())[0];
}

/** A parameter, if it is a time. */
export function useTimeParameter(name: string): string | undefined {
  const time = Date.parse(useParameter(name) ?? "");
  return Number.isNaN(time) ? undefined : new Date(time).toISOString();
}

/** The properties of an input for a time, which it shows in the browser's zone. */
export function timeInput(time: string) {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  const defaultValue = local.slice(0, "YYYY-MM-DDThh:mm".length);
  return { type: "datetime-local", defaultValue, max: "9999-12-31T23:59", required: true };
}

export function timeFrom(values: FormValues, name: string): string {
  return new Date(values.text(name)).toISOString();
}
