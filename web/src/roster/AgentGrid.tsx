import "./AgentGrid.css";

import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffectEvent, useLayoutEffect, useRef } from "react";

import type { RosterEntry } from "../live/roster";
import { AgentCard } from "./AgentCard";
import { useGridLayout } from "./useGridLayout";

interface Props {
  entries: RosterEntry[];
  selectedId: string;
  /** Differs when the filters do, which makes this a new list to read from its top. */
  filterKey: string;
}

/**
 * The cards, of which only the rows near the viewport exist.
 *
 * They are one flat keyed list, not a list of rows, so that a card keeps its element, and with it
 * the keyboard's focus, when it moves to another row.
 */
export function AgentGrid({ entries, selectedId, filterKey }: Props) {
  const list = useRef<HTMLUListElement>(null);
  const { columns, cardHeight, gap, top, coveredTop } = useGridLayout(list, selectedId !== "");

  const rows = useWindowVirtualizer({
    count: Math.ceil(entries.length / columns),
    estimateSize: () => cardHeight,
    gap,
    overscan: 3,
    scrollMargin: top,
    scrollPaddingStart: coveredTop,
    scrollPaddingEnd: gap,
  });
  const rendered = rows.getVirtualItems();
  const firstRow = rendered[0]?.index ?? 0;
  const firstIndex = firstRow * columns;
  const shown = entries.slice(firstIndex, firstIndex + rendered.length * columns);

  const wantedFocus = useRef<string>(undefined);
  function focusWantedCard() {
    const index = shown.findIndex(({ agent }) => agent.id === wantedFocus.current);
    if (index < 0) return;
    wantedFocus.current = undefined;
    list.current?.children[index]?.querySelector("a")?.focus({ preventScroll: true });
  }
  // A card far away exists only after the scroll to it has been rendered.
  useLayoutEffect(focusWantedCard);

  function moveFocus(event: KeyboardEvent, from: number) {
    if (event.altKey || event.metaKey) return;
    const to = indexAfterKey(event.key, from, columns, entries.length);
    if (to === undefined) return;
    event.preventDefault();
    wantedFocus.current = entries[to]?.agent.id;
    rows.scrollToIndex(Math.floor(to / columns));
    focusWantedCard();
  }

  // Opening or closing the panel changes the number of columns, and so the row of every card.
  const lastSelectedId = useRef("");
  const followSelection = useEffectEvent(() => {
    const id = selectedId || lastSelectedId.current;
    lastSelectedId.current = selectedId;
    const index = entries.findIndex(({ agent }) => agent.id === id);
    if (index < 0) return;
    rows.scrollToIndex(Math.floor(index / columns));
    if (selectedId) return;
    wantedFocus.current = id;
    focusWantedCard();
  });
  useLayoutEffect(() => {
    // The new width is measured after this render. By the next frame, the columns are right.
    const frame = requestAnimationFrame(() => followSelection());
    return () => cancelAnimationFrame(frame);
  }, [selectedId, columns]);

  const showListTop = useEffectEvent(() => {
    if (scrollY > top - coveredTop) scrollTo({ top: top - coveredTop });
  });
  useLayoutEffect(() => showListTop(), [filterKey]);

  return (
    <ul
      ref={list}
      className="agent-grid"
      aria-label="Agents"
      style={{
        height: rows.getTotalSize(),
        paddingTop: firstRow * (cardHeight + gap),
        gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
        gridAutoRows: cardHeight,
        gap,
      }}
    >
      {shown.map((entry, offset) => (
        <li
          key={entry.agent.id}
          aria-posinset={firstIndex + offset + 1}
          aria-setsize={entries.length}
          onKeyDown={(event) => moveFocus(event, firstIndex + offset)}
        >
          <AgentCard entry={entry} selected={entry.agent.id === selectedId} />
        </li>
      ))}
    </ul>
  );
}

function indexAfterKey(key: string, from: number, columns: number, count: number) {
  const targets: Record<string, number> = {
    ArrowLeft: from - 1,
    ArrowRight: from + 1,
    ArrowUp: from < columns ? from : from - columns,
    ArrowDown: from + columns,
    Home: 0,
    End: count - 1,
  };
  const target = targets[key];
  return target === undefined ? undefined : Math.max(0, Math.min(target, count - 1));
}
