import "./FilterBar.css";

import { Search } from "lucide-react";
import { type ReactNode, useRef } from "react";

import { formatCount, formatCountOf } from "../ui/format";
import { pushQuery, replaceQuery } from "../ui/address";
import { isTaken, useKeys } from "../ui/keyboard";

interface Props {
  /** What is listed, in the singular. */
  noun: string;
  /** The query parameters that narrow the list, with the search's text as `q`. */
  filters: Record<string, string> & { q: string };
  /** A parameter that holds only for one search, and is dropped when that changes. */
  resets?: string;
  matchCount: number;
  total: number;
  /** The `FacetSelect`s. */
  children?: ReactNode;
}

export function FilterBar({ noun, filters, resets, matchCount, total, children }: Props) {
  const search = useRef<HTMLInputElement>(null);
  const all = formatCountOf(total, noun);
  const filtering = Object.values(filters).some(Boolean);
  const dropped = resets ? { [resets]: "" } : {};

  useKeys((event) => {
    if (event.key !== "/" || isTaken(event)) return;
    event.preventDefault();
    search.current?.select();
  });

  function clear() {
    const cleared = Object.fromEntries(Object.keys(filters).map((name) => [name, ""]));
    pushQuery({ ...cleared, ...dropped });
    // The button is about to vanish, and would take the keyboard's place on the page with it.
    search.current?.focus();
  }

  return (
    <div className="filter-bar" role="search">
      <div className="filter-search">
        <Search />
        <input
          ref={search}
          className="field"
          type="search"
          aria-label={`Search ${noun}s`}
          aria-keyshortcuts="/"
          placeholder={`Search ${noun}s`}
          spellCheck={false}
          value={filters.q}
          onChange={(event) => replaceQuery({ q: event.target.value, ...dropped })}
        />
        <kbd aria-hidden>/</kbd>
      </div>
      {children}
      {filtering && (
        <button className="button quiet" onClick={clear}>
          Clear filters
        </button>
      )}
      {/* Announced only while filtering: a busy fleet's size would never stop talking. */}
      <p className="filter-total" aria-live={filtering ? "polite" : "off"}>
        {filtering ? `${formatCount(matchCount)} of ${all}` : all}
      </p>
    </div>
  );
}
