import { useEffect, useRef, useState } from "react";

import { errorMessage } from "../../api/client";
import type { Flow } from "../../api/types";
import { streamCall } from "./streamCall";
import { ended, type Turn, withFrame } from "./turns";

export type Chat = ReturnType<typeof useTestChat>;

/** A conversation with the draft. The server runs what is stored, so each message saves first. */
export function useTestChat(save: () => Promise<Flow | undefined>) {
  const [turns, setTurns] = useState<Turn[]>([]);
  const [session, setSession] = useState(newSession);
  const [flowId, setFlowId] = useState("");
  const running = useRef<AbortController>(undefined);
  // Hanging up is what cancels a call.
  const stop = () => running.current?.abort();
  useEffect(() => stop, []);

  async function run(to: string, text: string, said: string, isDecision: boolean) {
    const call = new AbortController();
    running.current = call;
    function update(change: (turn: Turn) => Turn) {
      if (running.current !== call) return;
      setTurns((turns) => turns.map((turn) => (turn.isOver ? turn : change(turn))));
    }
    const end = (error?: string) => update((turn) => ended(turn, error));
    setTurns((turns) => [...turns, { said, isDecision, answer: "", steps: [], isOver: false }]);

    try {
      const ending = await streamCall(
        { to, text, session },
        (frame) => update((turn) => withFrame(turn, frame)),
        call.signal,
      );
      end(ending === "cut" ? "The answer was cut off." : undefined);
    } catch (error) {
      end(call.signal.aborted ? "Stopped." : errorMessage(error));
    }
  }

  /** Says whether the message went, so that one that did not can stay where it was typed. */
  async function send(text: string, said = text): Promise<boolean> {
    const stored = await save();
    if (!stored) return false;
    setFlowId(stored.id);
    void run(stored.id, text, said, false);
    return true;
  }

  /** A paused run goes on with the version that it began with, so nothing need be saved. */
  function decide(approve: boolean, reason: string) {
    const said = [approve ? "Yes" : "No", reason].filter(Boolean).join(": ");
    void run(flowId, JSON.stringify({ approve, reason: reason || undefined }), said, true);
  }

  function restart() {
    stop();
    running.current = undefined;
    setTurns([]);
    setSession(newSession());
  }

  return { turns, send, decide, stop, restart };
}

// `randomUUID` is missing over plain HTTP beyond loopback.
function newSession(): string {
  return `canvas-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
}
