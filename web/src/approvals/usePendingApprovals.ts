import { api } from "../api/client";
import { usePaged } from "../live/useLive";

/** The approvals that have reached a person, oldest first. */
export function usePendingApprovals() {
  return usePaged(
    ["approvals for a person"],
    (paging, signal) =>
      api.GET("/v1/approvals", { params: { query: { ...paging, for_human: true } }, signal }),
    { on: ["approval"] },
  );
}
