import "./FacetSelect.css";

import { ChevronDown } from "lucide-react";

import { formatCount, formatWord } from "../ui/format";
import { pushQuery } from "../ui/address";

/** Agents name their own capabilities, so there may be as many as there are agents. */
const MOST_OPTIONS = 200;

interface Props {
  /** The query parameter, which is also the filter's name. */
  facet: string;
  /** The most common first. */
  values: readonly string[];
  chosen: string | undefined;
  labelOf?: (value: string) => string;
}

export function FacetSelect({ facet, values, chosen = "", labelOf = String }: Props) {
  if (values.length === 0 && !chosen) return null;
  const options = values.slice(0, MOST_OPTIONS);
  if (chosen && !options.includes(chosen)) options.push(chosen);
  options.sort((a, b) => a.localeCompare(b));

  return (
    <div className="facet-select" data-chosen={chosen !== ""}>
      <select
        className="field"
        aria-label={formatWord(facet)}
        value={chosen}
        onChange={(event) => pushQuery({ [facet]: event.target.value })}
      >
        <option value="">Any {facet}</option>
        {options.map((value) => (
          <option key={value} value={value}>
            {labelOf(value)}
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
