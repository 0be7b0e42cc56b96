import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../api/client";

/** Neither a bad edit nor a mass silence makes an event, so they have to be asked for. */
const POLL_MS = 3000;

export function useFleetStatus() {
  return useQuery({
    queryKey: ["fleet"],
    queryFn: ({ signal }) => unwrap(api.GET("/v1/fleet", { signal })),
    refetchInterval: POLL_MS,
  }).data;
}
