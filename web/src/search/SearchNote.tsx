import "./SearchNote.css";

import { formatCount } from "../ui/format";
import { Notice } from "../ui/Notice";
import { MOST_HITS, type Search } from "./useSearch";

/** Says when a search's results are not the whole story. */
export function SearchNote({ search: { problem, capped } }: { search: Search }) {
  if (problem) {
    return (
      <div className="search-note">
        <Notice>Search failed, so only exact text is matched. {problem}</Notice>
      </div>
    );
  }
  if (!capped) return null;
  return (
    <p className="search-note muted">
      Only the best {formatCount(MOST_HITS)} matches are ranked, so some may be missing. Use rarer
      words or a filter.
    </p>
  );
}
