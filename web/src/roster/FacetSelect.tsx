import "./FacetSelect.css";

import { ChevronDown } from "lucide-react";
import { useMemo } from "react";

import type { RosterEntry } from "../live/roster";
import { formatCount } from "../ui/format";
import { pushQuery } from "../ui/queryString";
import { type Facet, facetValues } from "./filters";

/** Agents name their own capabilities, so there may be as many as there are agents. */
const MOST_OPTIONS = 200;

const LABELS: Record<Facet, string> = { capability: "Capability", role: "Role", team: "Team" };

interface Props {
  facet: Facet;
  entries: RosterEntry[];
  chosen: string;
}

export function FacetSelect({ facet, entries, chosen }: Props) {
  const values = useMemo(() => facetValues(entries, facet), [entries, facet]);
  const options = values.slice(0, MOST_OPTIONS);
  if (chosen && !options.includes(chosen)) options.push(chosen);
  options.sort((a, b) => a.localeCompare(b));

  return (
    <div className="facet-select" data-chosen={chosen !== ""}>
      <select
        className="field"
        aria-label={LABELS[facet]}
        value={chosen}
        onChange={(event) => pushQuery({ [facet]: event.target.value })}
      >
        <option value="">Any {facet}</option>
        {options.map((value) => (
          <option key={value} value={value}>
            {value}
          </option>
        ))}
        {values.length > options.length && (
          <option disabled>
            Search to find {formatCount(values.length - options.length)} more
          </option>
        )}
      </select>
      <ChevronDown />
    </div>
  );
}
