import { useKeys } from "../ui/keyboard";

type Acts = Record<"save" | "undo" | "redo", () => unknown>;

/** Ctrl or ⌘ with S, Z, Shift+Z and Y. */
export function useShortcuts(isEnabled: boolean, acts: Acts): void {
  useKeys((event) => {
    const act = isEnabled && actFor(event);
    if (!act) return;
    event.preventDefault();
    acts[act]();
  });
}

function actFor(event: KeyboardEvent): keyof Acts | undefined {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return undefined;
  const key = event.key.toLowerCase();
  if (key === "s") return "save";
  // Text fields have an undo of their own.
  const { target } = event;
  if (target instanceof Element && target.closest("input:not([type=checkbox]), textarea, dialog")) {
    return undefined;
  }
  if (key === "z") return event.shiftKey ? "redo" : "undo";
  return key === "y" ? "redo" : undefined;
}
