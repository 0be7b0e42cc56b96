import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, errorMessage, unwrap } from "../api/client";
import { useFleet } from "../live/LiveFleetProvider";

const PAGE_SIZE = 1000;

export interface Shelf<T> {
  /** Undefined until every page has come. */
  items: T[] | undefined;
  problem: string | undefined;
}

interface PageRequest extends Record<string, unknown> {
  params: { query: { limit: number; cursor: string | undefined } };
  signal: AbortSignal;
}

export function useLibraryAgents() {
  return useShelf("agents", (request) => unwrap(api.GET("/v1/library", request)));
}

/** Summaries only. The filters' choices come from them, so all are loaded. */
export function useSkills() {
  return useShelf("skills", (request) => unwrap(api.GET("/v1/skills", request)));
}

function useShelf<T>(
  name: string,
  fetchPage: (request: PageRequest) => Promise<{ items: T[]; next?: string | null }>,
): Shelf<T> {
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const connection = useFleet(({ connection }) => connection.state);

  const { data, error } = useQuery({
    queryKey: ["library", "shelf", name, cardsVersion],
    queryFn: async ({ signal }) => {
      const items: T[] = [];
      let cursor: string | undefined;
      do {
        const page = await fetchPage({ params: { query: { limit: PAGE_SIZE, cursor } }, signal });
        items.push(...page.items);
        cursor = page.next ?? undefined;
      } while (cursor);
      return items;
    },
    placeholderData: keepPreviousData,
    // Only a listing made while events are followed is sure to hear of the next change.
    enabled: connection === "live",
  });
  return { items: data, problem: error ? errorMessage(error) : undefined };
}
