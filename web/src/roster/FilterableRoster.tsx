import { SearchX } from "lucide-react";
import { useMemo } from "react";

import type { RosterEntry } from "../live/roster";
import { FacetSelect } from "../search/FacetSelect";
import { FilterBar } from "../search/FilterBar";
import { SearchNote } from "../search/SearchNote";
import { EmptyState } from "../ui/EmptyState";
import { useQueryString } from "../ui/address";
import { AgentList } from "./AgentList";
import { FACETS, facetValues, filterRoster, filtersFrom } from "./filters";
import { LibraryMatches } from "./LibraryMatches";
import { StatusCounts } from "./StatusCounts";
import { useRosterSearch } from "./useRosterSearch";

interface Props {
  entries: RosterEntry[];
  selectedId: string;
}

export function FilterableRoster({ entries, selectedId }: Props) {
  const query = useQueryString();
  const filters = useMemo(() => filtersFrom(query), [query]);
  const search = useRosterSearch(entries, filters);
  const { matches, statusCounts } = useMemo(
    () => filterRoster(entries, filters, search.hits),
    [entries, filters, search.hits],
  );
  const facets = useMemo(
    () => FACETS.map((facet) => ({ facet, values: facetValues(entries, facet) })),
    [entries],
  );
  // An agent in the library has no status.
  const inLibrary = filters.status ? [] : search.hits.filter(({ kind }) => kind === "library");

  return (
    <>
      <StatusCounts counts={statusCounts} chosen={filters.status} />
      <FilterBar
        noun="agent"
        filters={{ ...filters }}
        matchCount={matches.length}
        total={entries.length}
      >
        {facets.map(({ facet, values }) => (
          <FacetSelect key={facet} facet={facet} values={values} chosen={filters[facet]} />
        ))}
      </FilterBar>
      <SearchNote search={search} />
      <LibraryMatches q={filters.q} hits={inLibrary} />
      {matches.length > 0 ? (
        <AgentList entries={matches} selectedId={selectedId} filterKey={JSON.stringify(filters)} />
      ) : search.pending ? (
        <p className="page-loading">Searching…</p>
      ) : (
        <EmptyState
          icon={SearchX}
          title={inLibrary.length > 0 ? "No agents on the roster match" : "No agents match"}
        >
          <p>Search looks at names, ids, descriptions, capabilities, skills and current tasks.</p>
        </EmptyState>
      )}
    </>
  );
}
