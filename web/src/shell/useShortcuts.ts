import { useRef } from "react";

import { navigate } from "../ui/address";
import { isTaken, useKeys } from "../ui/keyboard";
import { usePages } from "./pages";

/** Ctrl+K opens the palette, and `g` followed by a page's letter leads to that page. */
export function useShortcuts(onPalette: () => void): void {
  const pages = usePages();
  const lastKey = useRef("");

  useKeys((event) => {
    if (event.key === "k" && (event.metaKey || event.ctrlKey)) {
      event.preventDefault();
      onPalette();
    }
    const key = isTaken(event) || event.target instanceof HTMLSelectElement ? "" : event.key;
    const wanted = lastKey.current === "g" && pages.find(({ letter }) => letter === key);
    lastKey.current = key;
    if (wanted) navigate(`/${wanted.page}`);
  });
}
