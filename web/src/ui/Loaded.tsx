import type { ReactNode } from "react";

import { errorMessage } from "../api/client";
import type { Paged } from "../live/useLive";
import { Notice } from "./Notice";

interface LoadedProps<T> {
  from: { data: T | undefined; error: Error | null };
  children: (data: T) => ReactNode;
}

/** An answer once it has come. If asking again fails, the last one stays under the reason. */
export function Loaded<T>({ from: { data, error }, children }: LoadedProps<T>) {
  return (
    <>
      {error && <Notice>{errorMessage(error)}</Notice>}
      {data === undefined ? !error && <p className="loading">Loading…</p> : children(data)}
    </>
  );
}

interface ListingProps<T> {
  list: Paged<T>;
  /** An `EmptyState`, or for part of a page a sentence. */
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}

export function Listing<T>({ list: { items, error, more }, empty, children }: ListingProps<T>) {
  const nothing = typeof empty === "string" ? <p className="nothing">{empty}</p> : empty;
  return (
    <Loaded from={{ data: items, error }}>
      {(items) => (
        <>
          {items.length > 0 ? children(items) : !more && nothing}
          {more && (
            <button className="button quiet more" onClick={more}>
              {items.length > 0 ? "Show more" : "Nothing yet. Look further back"}
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}
