import { type RefObject, useLayoutEffect, useState } from "react";

// In rem, so that cards grow with the reader's font size.
const CARD_MIN_WIDTH = 18;
const CARD_HEIGHT = 10.75;
const GAP = 0.625;
const STICKY_BARS_HEIGHT = 6.625;

/**
 * Where the grid is and how many cards fit across it. Lengths are in pixels.
 *
 * When the side panel comes or goes, it measures before the next paint instead of a frame later.
 */
export function useGridLayout(grid: RefObject<HTMLElement | null>, panelOpen: boolean) {
  const [rem] = useState(() => parseFloat(getComputedStyle(document.documentElement).fontSize));
  const [columns, setColumns] = useState(1);
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const element = grid.current;
    if (!element) return;
    const measure = () => {
      const box = element.getBoundingClientRect();
      setColumns(Math.max(1, Math.floor((box.width / rem + GAP) / (CARD_MIN_WIDTH + GAP))));
      setTop(Math.round(box.top + scrollY));
    };
    measure();
    const observer = new ResizeObserver(measure);
    // The parent also changes size when something above the grid, such as a banner, moves it.
    observer.observe(element.parentElement ?? element);
    return () => observer.disconnect();
  }, [grid, rem, panelOpen]);

  return {
    columns,
    top,
    cardHeight: CARD_HEIGHT * rem,
    gap: GAP * rem,
    coveredTop: STICKY_BARS_HEIGHT * rem,
  };
}
