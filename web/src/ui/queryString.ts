import { useMemo, useSyncExternalStore } from "react";

/** Parameters to set. An empty value removes its parameter. */
export type QueryChange = Record<string, string>;

/** View state lives in the address, so that every view can be shared, reloaded and gone back to. */
export function useQueryString(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function addressWith(query: URLSearchParams, change: QueryChange): string {
  const changed = new URLSearchParams(query);
  for (const [name, value] of Object.entries(change)) {
    if (value) changed.set(name, value);
    else changed.delete(name);
  }
  return changed.size > 0 ? `/?${changed.toString()}` : "/";
}

export function pushQuery(change: QueryChange): void {
  history.pushState(null, "", addressWith(new URLSearchParams(location.search), change));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** For changes too small to deserve a step of the Back button, such as a keystroke. */
export function replaceQuery(change: QueryChange): void {
  history.replaceState(null, "", addressWith(new URLSearchParams(location.search), change));
  dispatchEvent(new PopStateEvent("popstate"));
}

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}
