import { api } from "../api/client";
import type { operations } from "../api/schema";
import type { Schemas } from "../api/types";
import { usePaged } from "../live/useLive";

export type Entry = Schemas["AuditEntry"];
export type EntryFilters = NonNullable<operations["audit_list"]["parameters"]["query"]>;

export function useEntries({ limit, ...filters }: EntryFilters) {
  return usePaged(
    ["audit", filters],
    (paging, signal) =>
      api.GET("/v1/audit", { params: { query: { ...paging, ...filters } }, signal }),
    { limit },
  );
}

/** The second word of its kind: `denied` for `message.denied`. */
export function outcomeOf({ kind }: Entry): string {
  return kind.slice(kind.indexOf(".") + 1);
}

/** Why it went as it did, or failing that what it was about. */
export function gistOf({ verdict, detail, act, subject }: Entry): string {
  return verdict?.objections?.[0]?.detail ?? detail ?? act?.names[0] ?? subject ?? "";
}
