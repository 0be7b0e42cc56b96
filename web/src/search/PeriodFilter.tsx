import { useMemo } from "react";

import { useLiveFleet } from "../live/LiveFleetProvider";
import { useChoice } from "../ui/address";
import { HOUR_MS } from "../ui/format";
import { FacetSelect } from "./FacetSelect";

const HOURS = { hour: 1, day: 24, week: 168 };
const PERIODS = ["hour", "day", "week"] as const;

export function PeriodFilter() {
  const chosen = useChoice("period", PERIODS);
  return (
    <FacetSelect facet="period" values={PERIODS} chosen={chosen} labelOf={(it) => `Last ${it}`} />
  );
}

/** When the chosen period began, counted back from when it was chosen. */
export function useSince(): string | undefined {
  const { lastSeen } = useLiveFleet();
  const period = useChoice("period", PERIODS);
  return useMemo(
    () => period && new Date(lastSeen.now() - HOURS[period] * HOUR_MS).toISOString(),
    [period, lastSeen],
  );
}
