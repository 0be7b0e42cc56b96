import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../api/client";
import { useDebounced } from "../search/useDebounced";
import type { FlowDocument } from "./document/flow";

const SETTLE_MS = 250;

/** The server's verdict on the document. The last one stands until the next has come. */
export function useCheck(flow: FlowDocument, isEnabled: boolean) {
  const text = useDebounced(JSON.stringify(flow), SETTLE_MS);
  return useQuery({
    queryKey: ["flow-check", text],
    queryFn: ({ signal }) => checkFlow(JSON.parse(text) as FlowDocument, signal),
    placeholderData: keepPreviousData,
    enabled: isEnabled,
  });
}

export function checkFlow(flow: FlowDocument, signal?: AbortSignal) {
  return unwrap(api.POST("/v1/flow-check", { body: { flow }, signal }));
}
