import type { ComponentProps, MouseEvent } from "react";

import { addressWith, pushQuery, type QueryChange, useQueryString } from "./queryString";

type Props = Omit<ComponentProps<"a">, "href" | "onClick"> & {
  change: QueryChange;
  /** Drops the parameters that `change` does not name, as a link to another page must. */
  fresh?: boolean;
};

/** A real link to another view. A plain click follows it without a reload. */
export function QueryLink({ change: wanted, fresh, ...anchor }: Props) {
  const query = useQueryString();
  const dropped = fresh ? Object.fromEntries([...query.keys()].map((name) => [name, ""])) : {};
  const change = { ...dropped, ...wanted };

  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    // The canvas is left by a page load, so that the browser can warn of unsaved work.
    if (location.pathname !== "/") return;
    event.preventDefault();
    pushQuery(change);
    if (fresh) scrollTo({ top: 0 });
  }

  return <a {...anchor} href={addressWith(query, change)} onClick={follow} />;
}
