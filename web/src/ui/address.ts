import { useMemo, useSyncExternalStore } from "react";

// View state lives in the address, so that every view can be shared, reloaded and gone back to.

/** Parameters to set. An empty value removes its parameter, and a list repeats it. */
export type QueryChange = Record<string, string | string[]>;

/** The path's two parts: `/agents/otter` is the item `otter` of the page `agents`. */
export function usePath(): { page: string; item: string } {
  const path = useSyncExternalStore(subscribe, () => location.pathname);
  const [, page = "", item = ""] = path.split("/");
  return { page, item: decoded(item) };
}

export function useQueryString(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function useParameter(name: string): string | undefined {
  const value = useQueryString().get(name);
  return value === null || value === "" ? undefined : value;
}

/** A parameter, if it is one of `choices`. */
export function useChoice<T extends string>(name: string, choices: readonly T[]): T | undefined {
  const value = useParameter(name);
  return choices.find((choice) => choice === value);
}

export function itemPath(page: string, item: string | number): string {
  return `/${page}/${encodeURIComponent(item)}`;
}

export function addressOf(path: string, change: QueryChange, query?: URLSearchParams): string {
  const changed = new URLSearchParams(query);
  for (const [name, value] of Object.entries(change)) {
    const [first, ...others] = [value].flat();
    if (first) changed.set(name, first);
    else changed.delete(name);
    for (const other of others) changed.append(name, other);
  }
  return changed.size > 0 ? `${path}?${changed.toString()}` : path;
}

export function navigate(address: string): void {
  // The canvas is entered and left by a page load, so that the browser can warn of unsaved work.
  if ([location.pathname, address].some((path) => path.startsWith("/canvas"))) {
    location.assign(address);
    return;
  }
  const from = location.pathname;
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
  if (location.pathname !== from) scrollTo({ top: 0 });
}

export function pushQuery(change: QueryChange): void {
  navigate(hereWith(change));
}

/** For changes too small to deserve a step of the Back button, such as a keystroke. */
export function replaceQuery(change: QueryChange): void {
  history.replaceState(null, "", hereWith(change));
  dispatchEvent(new PopStateEvent("popstate"));
}

function hereWith(change: QueryChange): string {
  return addressOf(location.pathname, change, new URLSearchParams(location.search));
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function subscribe(listener: () => void): () => void {
  addEventListener("popstate", listener);
  return () => removeEventListener("popstate", listener);
}
