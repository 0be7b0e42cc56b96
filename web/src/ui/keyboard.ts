import { useEffect, useEffectEvent } from "react";

import { storage } from "./storage";

const STORED_AS = "fleetbook-letter-keys";

/** Whether a lone character is a shortcut. Speech input types those by accident. */
export let hasLetterKeys = storage()?.getItem(STORED_AS) !== "false";

export function toggleLetterKeys(): void {
  hasLetterKeys = !hasLetterKeys;
  storage()?.setItem(STORED_AS, String(hasLetterKeys));
}

/** Hears every key, wherever the focus is. */
export function useKeys(onKey: (event: KeyboardEvent) => void): void {
  const hear = useEffectEvent(onKey);
  useEffect(() => {
    const listener = (event: KeyboardEvent) => hear(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** Whether a key belongs to a field, a dialog or the browser, and so is no shortcut of the page. */
export function isTaken({ key, target, metaKey, ctrlKey, altKey }: KeyboardEvent): boolean {
  if (metaKey || ctrlKey || altKey || (key.length === 1 && !hasLetterKeys)) return true;
  return target instanceof Element && target.closest("input, textarea, dialog") !== null;
}
