import { useQueryClient } from "@tanstack/react-query";
import {
  createContext,
  type ReactNode,
  use,
  useEffect,
  useState,
  useSyncExternalStore,
} from "react";

import { useMay } from "../session/roles";
import { useSessionRecheck } from "../session/useSession";
import { type FleetSnapshot, LiveFleet } from "./liveFleet";
import type { RosterEntry } from "./roster";
import { refresh } from "./useLive";

const LiveFleetContext = createContext<LiveFleet | undefined>(undefined);

/** Holds the one connection that every page shares. */
export function LiveFleetProvider({ children }: { children: ReactNode }) {
  const queries = useQueryClient();
  const readsExact = useMay()("readExact");
  const [fleet] = useState(() => new LiveFleet((topics) => refresh(queries, topics), readsExact));
  const visible = useSyncExternalStore(subscribeToVisibility, () => !document.hidden);
  // The server closes the stream when a session ends, so any interruption may mean that.
  const recheckSession = useSessionRecheck();

  // A browser allows six connections to a host. Hidden tabs give theirs up and catch up later.
  useEffect(() => {
    if (!visible) return;
    const stop = new AbortController();
    void fleet.run(stop.signal, recheckSession);
    return () => stop.abort();
  }, [fleet, visible, recheckSession]);

  return <LiveFleetContext value={fleet}>{children}</LiveFleetContext>;
}

export function useLiveFleet(): LiveFleet {
  const fleet = use(LiveFleetContext);
  if (!fleet) throw new Error("useLiveFleet needs a LiveFleetProvider above it");
  return fleet;
}

/** Renders again only when the chosen part changes. The part must be one the snapshot holds. */
export function useFleet<T>(select: (snapshot: FleetSnapshot) => T): T {
  const fleet = useLiveFleet();
  return useSyncExternalStore(fleet.subscribe, () => select(fleet.snapshot()));
}

export function useRosterEntry(id: string): RosterEntry | undefined {
  const fleet = useLiveFleet();
  return useSyncExternalStore(fleet.subscribe, () => fleet.entry(id));
}

function subscribeToVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}
