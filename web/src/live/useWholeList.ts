import { useQuery } from "@tanstack/react-query";

import { unwrap } from "../api/client";
import { everyItem } from "../api/paging";
import { type AskPage, keptCurrent, type LiveOptions, type Paged } from "./useLive";

/** Every page of a list, kept current. It is for lists that are sorted or searched here. */
export function useWholeList<T>(
  key: unknown[],
  ask: AskPage<T>,
  options: LiveOptions = {},
): Paged<T> {
  const { data, error } = useQuery({
    ...keptCurrent([...key, "whole"], options),
    queryFn: ({ signal }) => everyItem(({ params }) => unwrap(ask(params.query, signal)), signal),
  });
  return { items: data, error };
}
