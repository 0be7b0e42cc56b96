import { SearchX } from "lucide-react";
import type { ReactNode } from "react";

import { commonestFirst } from "../search/facets";
import { FacetSelect } from "../search/FacetSelect";
import { FilterBar } from "../search/FilterBar";
import { rank } from "../search/rank";
import { SearchNote } from "../search/SearchNote";
import { type Scope, useSearch } from "../search/useSearch";
import { EmptyState } from "../ui/EmptyState";
import { Notice } from "../ui/Notice";
import { useQueryString } from "../ui/address";
import { type Named, type Row, ShelfList } from "./ShelfList";
import type { Shelf } from "./useShelf";

/** What tells one shelf of the library from the other. */
export interface ShelfKind<T> {
  noun: string;
  label: string;
  /** The query parameter that names the open item. */
  parameter: "agent" | "skill";
  /** For each filter's query parameter, the values that an item has. */
  facets: Record<string, (item: T) => string[]>;
  scope: (chosen: Record<string, string | undefined>) => Scope;
  row: (item: T) => Row;
  empty: ReactNode;
}

interface Props<T> {
  kind: ShelfKind<T>;
  shelf: Shelf<T>;
  selectedId: string;
}

/** One shelf, with its search and filters. */
export function ShelfBrowser<T extends Named>({ kind, shelf, selectedId }: Props<T>) {
  const query = useQueryString();
  const q = query.get("q") ?? "";
  const facets = Object.entries(kind.facets).map(([name, valuesOf]) => {
    return { name, valuesOf, chosen: query.get(name) ?? "" };
  });
  const applied = facets.filter(({ chosen }) => chosen);
  const chosen = Object.fromEntries(applied.map(({ name, chosen }) => [name, chosen]));
  const search = useSearch(q, kind.scope(chosen));

  const { items, problem } = shelf;
  if (!items) {
    return <div className="page-loading">{problem ? <Notice>{problem}</Notice> : "Loading…"}</div>;
  }
  if (items.length === 0) return kind.empty;

  const matches = rank(
    items.filter((item) =>
      applied.every(({ valuesOf, chosen }) => valuesOf(item).includes(chosen)),
    ),
    q,
    search.hits,
    { idOf: ({ id }) => id, textOf: ({ id, name }) => `${id}\n${name}`.toLowerCase() },
  );
  const filters = { q, ...chosen };

  return (
    <>
      <FilterBar
        noun={kind.noun}
        filters={filters}
        matchCount={matches.length}
        total={items.length}
      >
        {facets.map(({ name, valuesOf, chosen }) => (
          <FacetSelect
            key={name}
            facet={name}
            values={commonestFirst(items, valuesOf)}
            chosen={chosen}
          />
        ))}
      </FilterBar>
      <SearchNote search={search} />
      {matches.length > 0 ? (
        <ShelfList
          key={JSON.stringify(filters)}
          label={kind.label}
          parameter={kind.parameter}
          items={matches}
          row={kind.row}
          selectedId={selectedId}
        />
      ) : search.pending ? (
        <p className="page-loading">Searching…</p>
      ) : (
        <EmptyState icon={SearchX} title={`No ${kind.noun}s match`}>
          <p>Try other words, or clear the filters.</p>
        </EmptyState>
      )}
    </>
  );
}
