import { useSyncExternalStore } from "react";

import { storage } from "../ui/storage";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const STORED_AS = "fleetbook-theme";
const listeners = new Set<() => void>();

export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, () => known(document.documentElement.dataset.theme));
}

export function setTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  for (const listener of listeners) listener();
  storage()?.setItem(STORED_AS, theme);
}

export function restoreTheme(): void {
  document.documentElement.dataset.theme = known(storage()?.getItem(STORED_AS));
}

function known(name: string | null | undefined): Theme {
  return THEMES.find((theme) => theme === name) ?? "system";
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
