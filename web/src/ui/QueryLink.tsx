import type { ComponentProps, MouseEvent } from "react";

import { addressWith, pushQuery, type QueryChange, useQueryString } from "./queryString";

type Props = Omit<ComponentProps<"a">, "href" | "onClick"> & { change: QueryChange };

/** A real link to another view of this page. A plain click follows it without a reload. */
export function QueryLink({ change, ...anchor }: Props) {
  const query = useQueryString();

  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    pushQuery(change);
  }

  return <a {...anchor} href={addressWith(query, change)} onClick={follow} />;
}
