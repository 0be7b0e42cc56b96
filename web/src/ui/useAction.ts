import { useMutation, useQueryClient } from "@tanstack/react-query";

import { refresh } from "../live/useLive";

/** A change that a person asks for. One runs at a time, and the page is refreshed after it. */
export function useAction<Input, Result>(
  run: (input: Input) => Promise<Result>,
  onDone?: (result: Result) => void,
) {
  const queries = useQueryClient();
  const { mutate, isPending, error, data, reset } = useMutation({
    mutationFn: run,
    onSuccess: (result) => onDone?.(result),
    onSettled: () => void refresh(queries),
  });

  function start(input: Input) {
    if (!isPending) mutate(input);
  }
  return { start, isPending, error, result: data, reset };
}
