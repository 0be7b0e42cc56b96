import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "../api/client";
import { useMay } from "../session/roles";

/** Neither a bad edit nor a mass silence makes an event, so they have to be asked for. */
const POLL_MS = 3000;

/** It never comes for a key that may not read it. */
export function useFleetStatus() {
  return useQuery({
    queryKey: ["fleet"],
    queryFn: ({ signal }) => unwrap(api.GET("/v1/fleet", { signal })),
    refetchInterval: POLL_MS,
    enabled: useMay()("readFleet"),
  }).data;
}
