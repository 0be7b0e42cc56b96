import { skipToken, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";

/**
 * A question that takes the server seconds, and so is asked only by `start`. A change of `filters`
 * drops the answer, which would no longer match the address.
 */
export function useScan<Input, Result>(
  filters: object,
  ask: (input: Input, signal: AbortSignal) => Promise<Result>,
) {
  const id = useId();
  const now = JSON.stringify(filters);
  const [count, setCount] = useState(0);
  const [request, setRequest] = useState<{ input: Input; filters: string }>();
  if (request && request.filters !== now) setRequest(undefined);

  const { data, error, isFetching } = useQuery({
    queryKey: ["scan", id, request && count],
    queryFn: request ? ({ signal }) => ask(request.input, signal) : skipToken,
    staleTime: Infinity,
    retry: false,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });

  function start(input: Input) {
    if (isFetching) return;
    setCount(count + 1);
    setRequest({ input, filters: now });
  }
  const clear = () => setRequest(undefined);
  return { start, clear, request, isRunning: isFetching, data, error };
}
