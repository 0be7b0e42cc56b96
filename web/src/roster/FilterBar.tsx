import "./FilterBar.css";

import { Search } from "lucide-react";
import { useEffect, useRef } from "react";

import type { RosterEntry } from "../live/roster";
import { formatCount, formatCountOf } from "../ui/format";
import { pushQuery, replaceQuery } from "../ui/queryString";
import { FacetSelect } from "./FacetSelect";
import { FACETS, type Filters, isFiltering, NO_FILTERS } from "./filters";

interface Props {
  entries: RosterEntry[];
  filters: Filters;
  matchCount: number;
}

export function FilterBar({ entries, filters, matchCount }: Props) {
  const search = useRef<HTMLInputElement>(null);
  const total = formatCountOf(entries.length, "agent");

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent) {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      if (event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      search.current?.select();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  function clear() {
    pushQuery(NO_FILTERS);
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
          aria-label="Search agents"
          aria-keyshortcuts="/"
          placeholder="Search agents"
          spellCheck={false}
          value={filters.q}
          onChange={(event) => replaceQuery({ q: event.target.value })}
        />
        <kbd aria-hidden>/</kbd>
      </div>
      {FACETS.map((facet) => (
        <FacetSelect key={facet} facet={facet} entries={entries} chosen={filters[facet]} />
      ))}
      {isFiltering(filters) && (
        <button className="button quiet" onClick={clear}>
          Clear filters
        </button>
      )}
      {/* Announced only while filtering: a busy fleet's size would never stop talking. */}
      <p className="filter-total" aria-live={isFiltering(filters) ? "polite" : "off"}>
        {isFiltering(filters) ? `${formatCount(matchCount)} of ${total}` : total}
      </p>
    </div>
  );
}
