import "./ShelfList.css";

import { type ReactNode, useEffect, useRef, useState } from "react";

import { formatCount } from "../ui/format";
import { Link } from "../ui/Link";

const ROWS_AT_A_TIME = 100;
const MOST_CHIPS = 3;

export interface Named {
  id: string;
  name: string;
}

export interface Row {
  picture?: ReactNode;
  text: string | null | undefined;
  chips: (string | null | undefined)[];
  mark?: ReactNode;
}

interface Props<T> {
  label: string;
  parameter: string;
  items: T[];
  row: (item: T) => Row;
  selectedId: string;
}

/** The first rows of a shelf, and more on request. A new `key` starts it again from the top. */
export function ShelfList<T extends Named>({ label, parameter, items, row, selectedId }: Props<T>) {
  const [count, setCount] = useState(ROWS_AT_A_TIME);
  const hidden = items.length - count;
  useEffect(() => {
    scrollTo({ top: 0 });
  }, []);

  // A panel that closes hands the keyboard back to the row that it was about.
  const list = useRef<HTMLUListElement>(null);
  const openRow = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!selectedId) openRow.current?.focus();
    openRow.current = list.current?.querySelector("[aria-current='true']") ?? null;
  }, [selectedId]);

  return (
    <>
      <ul ref={list} className="shelf-list" aria-label={label}>
        {items.slice(0, count).map((item) => {
          const { picture, text, chips, mark } = row(item);
          return (
            <li key={item.id}>
              <Link change={{ [parameter]: item.id }} aria-current={item.id === selectedId}>
                {picture}
                <div className="shelf-row">
                  <h2 className="truncate">{item.name}</h2>
                  {item.id !== item.name && <code className="truncate muted">{item.id}</code>}
                  {mark}
                  <Chips values={[...new Set(chips)].filter(Boolean)} />
                  <p className="muted">{text}</p>
                </div>
              </Link>
            </li>
          );
        })}
      </ul>
      {hidden > 0 && (
        <p className="shelf-more muted">
          Showing {formatCount(count)} of {formatCount(items.length)}
          <button className="button" onClick={() => setCount(count + ROWS_AT_A_TIME)}>
            Show {Math.min(hidden, ROWS_AT_A_TIME)} more
          </button>
        </p>
      )}
    </>
  );
}

function Chips({ values }: { values: Row["chips"] }) {
  return (
    <span className="shelf-chips">
      {values.slice(0, MOST_CHIPS).map((value) => (
        <span key={value} className="chip truncate">
          {value}
        </span>
      ))}
      {values.length > MOST_CHIPS && <span className="chip">+{values.length - MOST_CHIPS}</span>}
    </span>
  );
}
