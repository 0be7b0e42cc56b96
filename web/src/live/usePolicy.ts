import { api } from "../api/client";
import { useMay } from "../session/roles";
import { useLive } from "./useLive";

/** The policy in force. It never comes for a key that may not read it. */
export function usePolicy() {
  return useLive(["policy"], (signal) => api.GET("/v1/policy", { signal }), {
    on: ["fleet"],
    enabled: useMay()("readFleet"),
  });
}
