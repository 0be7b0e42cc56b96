import "./LibraryMatches.css";

import { LibraryBig } from "lucide-react";

import type { Hit } from "../api/types";
import { Link } from "../ui/Link";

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
        <Link
          key={id}
          to="/library"
          className="button"
          change={{ q, agent: id }}
          title={description ?? undefined}
        >
          <span className="truncate">{name}</span>
        </Link>
      ))}
      {hits.length > MOST_SHOWN && (
        <Link to="/library" className="button quiet" change={{ q }}>
          See all
        </Link>
      )}
    </section>
  );
}
