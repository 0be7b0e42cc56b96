import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { everyItem, type FetchPage } from "../../api/paging";

/** Going from one step to the next need not fetch the same list again. */
const FRESH_MS = 10_000;

export function useModels() {
  return useList("models", ({ signal }) => unwrap(api.GET("/v1/fleet/models", { signal })));
}

export function useTools() {
  return useList("tools", (request) => unwrap(api.GET("/v1/tools", request)));
}

export function useCredentials() {
  return useList("credentials", (request) => unwrap(api.GET("/v1/credentials", request)));
}

/** Undefined until it has come. Without it, a picker still shows what is chosen. */
function useList<T>(name: string, fetchPage: FetchPage<T>): T[] | undefined {
  return useQuery({
    queryKey: ["catalogue", name],
    queryFn: ({ signal }) => everyItem(fetchPage, signal),
    staleTime: FRESH_MS,
    gcTime: FRESH_MS,
  }).data;
}
