import { useCallback, useState } from "react";

import type { FlowDocument } from "./document/flow";

const MOST_UNDOS = 200;
const BURST_MS = 1000;

/** Changes the document. Quick edits with the same `burst`, such as typing, are undone together. */
export type Edit = (change: (flow: FlowDocument) => FlowDocument, burst?: string) => void;

interface History {
  past: FlowDocument[];
  flow: FlowDocument;
  future: FlowDocument[];
  last?: { burst: string; at: number };
}

export type Draft = ReturnType<typeof useDraft>;

/** The document being edited, and its history. Everything on the canvas is derived from it. */
export function useDraft(first: FlowDocument) {
  const [history, setHistory] = useState<History>({ past: [], flow: first, future: [] });

  const edit = useCallback<Edit>((change, burst) => {
    const at = performance.now();
    setHistory((history) => {
      const { past, last } = history;
      const flow = change(history.flow);
      if (JSON.stringify(flow) === JSON.stringify(history.flow)) return history;
      const goesOn = last !== undefined && last.burst === burst && at - last.at < BURST_MS;
      return {
        past: goesOn ? past : [...past, history.flow].slice(-MOST_UNDOS),
        flow,
        future: [],
        last: burst === undefined ? undefined : { burst, at },
      };
    });
  }, []);

  return {
    flow: history.flow,
    edit,
    canUndo: history.past.length > 0,
    canRedo: history.future.length > 0,
    undo: () => setHistory(undone),
    redo: () => setHistory(redone),
  };
}

function undone(history: History): History {
  const { past, flow, future } = history;
  const before = past.at(-1);
  return before ? { past: past.slice(0, -1), flow: before, future: [flow, ...future] } : history;
}

function redone(history: History): History {
  const [after, ...future] = history.future;
  return after ? { past: [...history.past, history.flow], flow: after, future } : history;
}
