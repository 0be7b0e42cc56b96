import { type RefObject, useLayoutEffect, useState } from "react";

// In rem, so that rows grow with the reader's font size.
const ROW_HEIGHT = 3.25;
const STICKY_BAR_HEIGHT = 3.5;

/** Where the list begins on the page, and the size of its rows. Lengths are in pixels. */
export function useListLayout(list: RefObject<HTMLElement | null>) {
  const [rem] = useState(() => parseFloat(getComputedStyle(document.documentElement).fontSize));
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const element = list.current;
    if (!element) return;
    const measure = () => setTop(Math.round(element.getBoundingClientRect().top + scrollY));
    measure();
    const observer = new ResizeObserver(measure);
    // The page changes size when something above the list, such as a banner, moves it.
    observer.observe(element.closest("main") ?? element);
    return () => observer.disconnect();
  }, [list]);

  return { top, rowHeight: ROW_HEIGHT * rem, coveredTop: STICKY_BAR_HEIGHT * rem };
}
