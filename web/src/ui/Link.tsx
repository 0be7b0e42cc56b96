import type { ComponentProps, MouseEvent } from "react";

import { addressOf, navigate, type QueryChange, useQueryString } from "./address";

export interface Target {
  /** A path, to which none of this view's parameters are carried. By default, this view. */
  to?: string;
  change?: QueryChange;
}

type Props = Omit<ComponentProps<"a">, "href" | "onClick"> & Target;

/** A real link to another view. A plain click follows it without a reload. */
export function Link({ to, change = {}, ...anchor }: Props) {
  const query = useQueryString();
  const address = to ? addressOf(to, change) : addressOf(location.pathname, change, query);

  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(address);
  }

  return <a {...anchor} href={address} onClick={follow} />;
}
