import { useEffect, useState } from "react";

/** A value, once it has stayed the same for a while. The first one is not delayed. */
export function useDebounced<T extends string | undefined>(value: T, ms: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
