import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useCallback } from "react";

import { api, hasStatus, unwrap } from "../api/client";
import type { Session } from "../api/types";

const SESSION_KEY = ["session"];
const UNREACHABLE_RETRY_MS = 2000;

/** Who this browser is to the server: `null` when it is nobody. */
export function useSession() {
  return useQuery({
    queryKey: SESSION_KEY,
    queryFn: fetchSession,
    retry: false,
    refetchInterval: ({ state }) => (state.data === undefined ? UNREACHABLE_RETRY_MS : false),
  });
}

export function useSessionRecheck(): () => void {
  const queries = useQueryClient();
  return useCallback(() => void queries.invalidateQueries({ queryKey: SESSION_KEY }), [queries]);
}

/** Trades a key, or a sign-in link's token, for a session cookie. */
export function useSignIn() {
  const reload = useSessionReload();
  return useMutation({
    mutationFn: (token: string) => unwrap(api.POST("/v1/session", { body: { token } })),
    onSuccess: reload,
  });
}

export function useSignOut() {
  const reload = useSessionReload();
  return useMutation({ mutationFn: () => unwrap(api.DELETE("/v1/session")), onSuccess: reload });
}

function useSessionReload(): () => Promise<void> {
  const queries = useQueryClient();
  return async () => {
    // An answer already on its way describes the old cookie.
    await queries.cancelQueries({ queryKey: SESSION_KEY });
    await queries.invalidateQueries({ queryKey: SESSION_KEY });
  };
}

async function fetchSession({ signal }: { signal: AbortSignal }): Promise<Session | null> {
  try {
    return await unwrap(api.GET("/v1/session", { signal }));
  } catch (error) {
    if (hasStatus(error, 401)) return null;
    throw error;
  }
}
