import {
  keepPreviousData,
  type Query,
  type QueryClient,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";

import { type Reply, unwrap } from "../api/client";
import type { FleetEvent } from "../api/types";

/** The first word of an event's type. */
type Topic = FleetEvent["type"] extends `${infer Word}.${string}` ? Word : never;

/** Calls, messages and spending make no events, so they have to be asked for. */
const POLL_MS = 3000;
/** Not every role is sent every event, and some things change with time alone. */
const BACKSTOP_MS = 15_000;
const PAGE_SIZE = 50;

export interface LiveOptions {
  /** The events that change it. With none, it is polled. */
  on?: Topic[];
  everyMs?: number;
  enabled?: boolean;
}

export interface Paged<T> {
  /** Undefined until the first page has come. */
  items: T[] | undefined;
  error: Error | null;
  /** Loads another page, if there is one. */
  more?: () => void;
}

/** `signal` ends the request once nothing on the screen waits for it. */
export type Ask<T> = (signal: AbortSignal) => Reply<T>;

export type AskPage<T> = (
  query: { limit: number; cursor?: string },
  signal: AbortSignal,
) => Reply<{ items: T[]; next?: string | null }>;

/** One answer from the API, kept current. */
export function useLive<T>(key: unknown[], ask: Ask<T>, options: LiveOptions = {}) {
  const { data, error } = useQuery({
    ...keptCurrent(key, options),
    queryFn: ({ signal }) => unwrap(ask(signal)),
    placeholderData: keepPreviousData,
  });
  return { data, error };
}

/** The pages of a list that have been asked for, kept current. */
export function usePaged<T>(
  key: unknown[],
  ask: AskPage<T>,
  { limit = PAGE_SIZE, ...options }: LiveOptions & { limit?: number } = {},
): Paged<T> {
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    ...keptCurrent([...key, "pages", limit], options),
    queryFn: ({ pageParam, signal }) =>
      unwrap(ask({ limit, cursor: pageParam || undefined }, signal)),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });
  return {
    items: data?.pages.flatMap(({ items }) => items),
    error,
    more: hasNextPage ? () => void fetchNextPage() : undefined,
  };
}

/** Asks again for what events of these topics may have changed, or with none for everything. */
export function refresh(queries: QueryClient, topics?: Set<string>): Promise<void> {
  const predicate = ({ meta }: Query) =>
    !topics || (Array.isArray(meta?.on) && meta.on.some((topic: Topic) => topics.has(topic)));
  return queries.invalidateQueries({ queryKey: ["live"], predicate });
}

export function keptCurrent(key: unknown[], { on, everyMs, enabled }: LiveOptions) {
  return {
    queryKey: ["live", ...key],
    meta: { on },
    refetchInterval: everyMs ?? (on ? BACKSTOP_MS : POLL_MS),
    enabled,
  };
}
