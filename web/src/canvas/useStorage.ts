import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";

import { api, unwrap } from "../api/client";
import type { Flow } from "../api/types";
import { asFields, type FlowDocument, NEW_FLOW } from "./document/flow";
import type { Draft } from "./useDraft";

export type Storage = ReturnType<typeof useStorage>;

/** The server's copy of the flow, and the acts that change it. None of them drops an edit. */
export function useStorage(opened: Flow | undefined, { flow, edit }: Draft) {
  const [stored, setStored] = useState(opened);
  const [savedText, setSavedText] = useState(() => JSON.stringify(opened?.flow ?? NEW_FLOW));
  // An act that waited its turn must build on the outcome of the one before it.
  const latest = useRef({ stored, savedText });

  const { mutateAsync, isPending, error, reset } = useMutation({
    mutationFn: (act: () => Promise<Flow>) => act(),
    scope: { id: "flow" },
  });
  /** Resolves to nothing if the act fails, which `error` then tells of. */
  const attempt = (act: () => Promise<Flow>) => mutateAsync(act).catch(() => undefined);

  function keep(stored: Flow, saved: FlowDocument): Flow {
    latest.current = { stored, savedText: JSON.stringify(saved) };
    setStored(stored);
    setSavedText(latest.current.savedText);
    history.replaceState(null, "", stored.canvas);
    return stored;
  }

  /** The reply may describe someone else's newer draft, which a later save must still notice. */
  function keepStanding({ digest, flow }: Flow, changed: Flow): Flow {
    latest.current.stored = { ...changed, digest, flow };
    setStored(latest.current.stored);
    return changed;
  }

  async function save(): Promise<Flow> {
    const { stored, savedText } = latest.current;
    if (!stored) return keep(await unwrap(api.POST("/v1/flows", { body: { flow } })), flow);
    if (savedText === JSON.stringify(flow)) return stored;
    return put(stored, stored.digest);
  }

  async function put(stored: Flow, base?: string): Promise<Flow> {
    const request = { ...about(stored), body: { flow, base } };
    return keep(await unwrap(api.PUT("/v1/flows/{id}", request)), flow);
  }

  async function publish(): Promise<Flow> {
    const saved = await save();
    return keepStanding(saved, await unwrap(api.POST("/v1/flows/{id}/publish", about(saved))));
  }

  async function rollBack(stored: Flow, version: number): Promise<Flow> {
    const changed = await unwrap(
      api.POST("/v1/flows/{id}/rollback", { ...about(stored), body: { version } }),
    );
    return keepStanding(latest.current.stored ?? stored, changed);
  }

  async function reload(stored: Flow): Promise<Flow> {
    const theirs = await unwrap(api.GET("/v1/flows/{id}", about(stored)));
    edit(() => asFields(theirs.flow));
    return keep(theirs, asFields(theirs.flow));
  }

  return {
    stored,
    isUnsaved: JSON.stringify(flow) !== savedText,
    isBusy: isPending,
    error,
    dismissError: reset,
    save: () => attempt(save),
    publish: () => attempt(publish),
    overwrite: () => stored && void attempt(() => put(stored)),
    reload: () => stored && void attempt(() => reload(stored)),
    rollBack: (version: number) => stored && void attempt(() => rollBack(stored, version)),
  };
}

/** The part of a request that names a flow. */
export function about({ id }: Flow) {
  return { params: { path: { id } } };
}
