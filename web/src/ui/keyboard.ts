import { useEffect, useEffectEvent } from "react";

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
export function isTaken({ target, metaKey, ctrlKey, altKey }: KeyboardEvent): boolean {
  if (metaKey || ctrlKey || altKey) return true;
  return target instanceof Element && target.closest("input, textarea, dialog") !== null;
}
