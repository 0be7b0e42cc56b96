import { useQuery } from "@tanstack/react-query";

import { type Reply, unwrap } from "../api/client";
import { everyItem } from "../api/paging";
import { keptCurrent, type LiveOptions, type Paged } from "./useLive";

/** Every page of a list, kept current. It is for lists that are sorted or searched here. */
export function useWholeList<T>(
  key: unknown[],
  ask: (query: { limit: number; cursor?: string }) => Reply<{ items: T[]; next?: string | null }>,
  options: LiveOptions = {},
): Paged<T> {
  const { data, error } = useQuery({
    ...keptCurrent([...key, "whole"], options),
    queryFn: ({ signal }) => everyItem(({ params }) => unwrap(ask(params.query)), signal),
  });
  return { items: data, error };
}
