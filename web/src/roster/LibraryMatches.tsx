import "./LibraryMatches.css";

import { LibraryBig } from "lucide-react";

import type { Hit } from "../api/types";
import { QueryLink } from "../ui/QueryLink";

const MOST_SHOWN = 4;

/** The best matches among the agents that wait in the library, each a way there. */
export function LibraryMatches({ q, hits }: { q: string; hits: Hit[] }) {
  if (hits.length === 0) return null;
  return (
    <section className="library-matches" aria-label="In the library">
      <span className="muted">
        <LibraryBig />
        In the library
      </span>
      {hits.slice(0, MOST_SHOWN).map(({ id, name, description }) => (
        <QueryLink
          key={id}
          fresh
          className="button"
          change={{ page: "library", q, agent: id }}
          title={description ?? undefined}
        >
          <span className="truncate">{name}</span>
        </QueryLink>
      ))}
      {hits.length > MOST_SHOWN && (
        <QueryLink fresh className="button quiet" change={{ page: "library", q }}>
          See all
        </QueryLink>
      )}
    </section>
  );
}
