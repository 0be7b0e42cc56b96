import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, errorMessage, unwrap } from "../api/client";
import { everyItem, type FetchPage } from "../api/paging";
import { useFleet } from "../live/LiveFleetProvider";

export interface Shelf<T> {
  /** Undefined until every page has come. */
  items: T[] | undefined;
  problem: string | undefined;
}

export function useLibraryAgents() {
  return useShelf("agents", (request) => unwrap(api.GET("/v1/library", request)));
}

/** Summaries only. The filters' choices come from them, so all are loaded. */
export function useSkills() {
  return useShelf("skills", (request) => unwrap(api.GET("/v1/skills", request)));
}

function useShelf<T>(name: string, fetchPage: FetchPage<T>): Shelf<T> {
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const connection = useFleet(({ connection }) => connection.state);

  const { data, error } = useQuery({
    queryKey: ["library", "shelf", name, cardsVersion],
    queryFn: ({ signal }) => everyItem(fetchPage, signal),
    placeholderData: keepPreviousData,
    // Only a listing made while events are followed is sure to hear of the next change.
    enabled: connection === "live",
  });
  return { items: data, problem: error ? errorMessage(error) : undefined };
}
