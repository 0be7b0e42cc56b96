import "./AgentList.css";

import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffectEvent, useLayoutEffect, useRef } from "react";

import type { RosterEntry } from "../live/roster";
import { AgentColumns, AgentRow } from "./AgentRow";
import { useCallsToday } from "./useCallsToday";
import { useListLayout } from "./useListLayout";

interface Props {
  entries: RosterEntry[];
  selectedId: string;
  /** Differs when the filters do, which makes this a new list to read from its top. */
  filterKey: string;
}

/** The roster's rows, of which only those near the viewport exist. */
export function AgentList({ entries, selectedId, filterKey }: Props) {
  const list = useRef<HTMLUListElement>(null);
  const { rowHeight, top, coveredTop } = useListLayout(list);
  const callsOf = useCallsToday();

  const rows = useWindowVirtualizer({
    count: entries.length,
    estimateSize: () => rowHeight,
    overscan: 8,
    scrollMargin: top,
    scrollPaddingStart: coveredTop,
    scrollPaddingEnd: rowHeight / 2,
  });
  const rendered = rows.getVirtualItems();
  const first = rendered[0]?.index ?? 0;
  const shown = entries.slice(first, first + rendered.length);

  const wantedFocus = useRef<string>(undefined);
  function focusWantedRow() {
    const index = shown.findIndex(({ agent }) => agent.id === wantedFocus.current);
    if (index < 0) return;
    wantedFocus.current = undefined;
    list.current?.children[index]?.querySelector("a")?.focus({ preventScroll: true });
  }
  // A row far away exists only after the scroll to it has been rendered.
  useLayoutEffect(focusWantedRow);

  function moveFocus(event: KeyboardEvent, from: number) {
    const last = entries.length - 1;
    const to = { ArrowUp: from - 1, ArrowDown: from + 1, Home: 0, End: last }[event.key];
    if (to === undefined || !entries[to] || event.altKey || event.metaKey) return;
    event.preventDefault();
    wantedFocus.current = entries[to].agent.id;
    rows.scrollToIndex(to);
    focusWantedRow();
  }

  // The open agent is brought into view, and gets the keyboard back when its panel closes.
  const lastSelectedId = useRef("");
  const followSelection = useEffectEvent(() => {
    const id = selectedId || lastSelectedId.current;
    lastSelectedId.current = selectedId;
    const index = entries.findIndex(({ agent }) => agent.id === id);
    if (index < 0) return;
    rows.scrollToIndex(index);
    if (selectedId) return;
    wantedFocus.current = id;
    focusWantedRow();
  });
  useLayoutEffect(() => {
    // The panel may move the list, which is measured by the next frame.
    const frame = requestAnimationFrame(() => followSelection());
    return () => cancelAnimationFrame(frame);
  }, [selectedId, top]);

  const showListTop = useEffectEvent(() => {
    if (scrollY > top - coveredTop) scrollTo({ top: top - coveredTop });
  });
  useLayoutEffect(() => showListTop(), [filterKey]);

  return (
    <div className="agent-list box">
      <AgentColumns />
      <ul
        ref={list}
        aria-label="Agents"
        style={{
          height: rows.getTotalSize(),
          paddingTop: first * rowHeight,
          gridAutoRows: rowHeight,
        }}
      >
        {shown.map((entry, offset) => (
          <li
            key={entry.agent.id}
            aria-posinset={first + offset + 1}
            aria-setsize={entries.length}
            onKeyDown={(event) => moveFocus(event, first + offset)}
          >
            <AgentRow
              entry={entry}
              calls={callsOf(entry.agent.id)}
              selected={entry.agent.id === selectedId}
            />
          </li>
        ))}
      </ul>
    </div>
  );
}
