import { useState } from "react";

import type { Chat } from "./useTestChat";

export interface ComposerProps {
  isRunning: boolean;
  onSend: Chat["send"];
}

/** Lets one message go at a time, through both its save and its run. */
export function useSending({ isRunning, onSend }: ComposerProps) {
  const [isSaving, setIsSaving] = useState(false);
  const isBusy = isSaving || isRunning;

  async function send(text: string, said?: string): Promise<boolean> {
    if (isBusy) return false;
    setIsSaving(true);
    return onSend(text, said).finally(() => setIsSaving(false));
  }

  return { isBusy, send };
}
