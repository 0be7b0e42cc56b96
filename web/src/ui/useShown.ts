import { useState } from "react";

import type { Paged } from "../live/useLive";

/** A list that is held whole, as one that is shown a page at a time. */
export function useShown<T>(items: T[] | undefined, error: Error | null, step = 50): Paged<T> {
  const [count, setCount] = useState(step);
  const more = items && items.length > count ? () => setCount(count + step) : undefined;
  return { items: items?.slice(0, count), error, more };
}
