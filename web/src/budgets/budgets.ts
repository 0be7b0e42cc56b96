import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useWholeList } from "../live/useWholeList";
import { formatCost, formatCount } from "../ui/format";

const POLL_MS = 5000;

/** Every limit, or those that bind one agent. */
export function useBudgets(agent?: string) {
  return useWholeList(
    ["budgets", agent],
    (paging, signal) => api.GET("/v1/budgets", { params: { query: { ...paging, agent } }, signal }),
    { everyMs: POLL_MS },
  );
}

export function formatIn(unit: Schemas["Unit"], amount: number): string {
  return unit === "usd" ? formatCost(amount) : `${formatCount(amount)} tokens`;
}

export function describeUse({ unit, spent, limit }: Schemas["BudgetLine"]): string {
  return `${unit === "usd" ? formatCost(spent) : formatCount(spent)} of ${formatIn(unit, limit)}`;
}
