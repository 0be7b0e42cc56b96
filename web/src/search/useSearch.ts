import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, errorMessage, unwrap } from "../api/client";
import type { operations } from "../api/schema";
import type { Hit } from "../api/types";
import { useFleet } from "../live/LiveFleetProvider";
import { useDebounced } from "./useDebounced";

export const MOST_HITS = 500;
const TYPING_PAUSE_MS = 150;
const NO_HITS: Hit[] = [];

export type Scope = Omit<NonNullable<operations["search"]["parameters"]["query"]>, "q" | "limit">;

export interface Search {
  /** Best first. While `pending`, they are those of the search before. */
  hits: Hit[];
  /** Whether the server has more matches than these. */
  capped: boolean;
  pending: boolean;
  problem: string | undefined;
}

/**
 * The server's ranking for what is being typed. It is asked again when cards or `version` change.
 *
 * Each text is a query of its own, so one that is overtaken is aborted and its reply never shown.
 */
export function useSearch(text: string, scope: Scope, version = ""): Search {
  const typed = text.trim();
  const q = useDebounced(typed, TYPING_PAUSE_MS);
  const cardsVersion = useFleet(({ cardsVersion }) => cardsVersion);
  const connection = useFleet(({ connection }) => connection.state);

  const { data, error, isPending, isPlaceholderData } = useQuery({
    queryKey: ["search", q, scope, cardsVersion, version],
    queryFn: async ({ signal }) => {
      if (!q) return { hits: NO_HITS, capped: false };
      // One more than is shown tells whether there are more.
      const query = { ...scope, q, limit: MOST_HITS + 1 };
      const { items } = await unwrap(api.GET("/v1/search", { params: { query }, signal }));
      return { hits: items.slice(0, MOST_HITS), capped: items.length > MOST_HITS };
    },
    placeholderData: keepPreviousData,
    enabled: connection !== "lost",
  });

  if (!typed) return { hits: NO_HITS, capped: false, pending: false, problem: undefined };
  const unanswered = q !== typed || isPending || isPlaceholderData;
  if (unanswered && connection === "lost") {
    return { hits: NO_HITS, capped: false, pending: false, problem: "The connection is lost." };
  }
  return {
    hits: data?.hits ?? NO_HITS,
    capped: data?.capped ?? false,
    pending: unanswered,
    problem: error ? errorMessage(error) : undefined,
  };
}
