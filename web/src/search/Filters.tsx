import "./FilterBar.css";

import type { ReactNode } from "react";

import { pushQuery, replaceQuery, useParameter, useQueryString } from "../ui/address";
import { formatWord } from "../ui/format";
import { useDebounced } from "./useDebounced";

const TYPING_PAUSE_MS = 250;

/** The filters of a list that the server narrows. `names` are their parameters. */
export function Filters({ names, children }: { names: string[]; children: ReactNode }) {
  const query = useQueryString();
  const isFiltering = names.some((name) => query.has(name));
  const clear = () => pushQuery(Object.fromEntries(names.map((name) => [name, ""])));
  return (
    <div className="filters" role="search">
      {children}
      {isFiltering && (
        <button className="button quiet" onClick={clear}>
          Clear filters
        </button>
      )}
    </div>
  );
}

/** A filter whose value is typed. `list` is the id of its suggestions. */
export function TextFilter({ name, list }: { name: string; list?: string }) {
  return (
    <input
      className="field"
      type="search"
      aria-label={formatWord(name)}
      placeholder={`Any ${name}`}
      spellCheck={false}
      list={list}
      value={useParameter(name) ?? ""}
      onChange={(event) => replaceQuery({ [name]: event.target.value })}
    />
  );
}

/** The value of a `TextFilter`, once the typing has paused. */
export function useTyped(name: string): string | undefined {
  return useDebounced(useParameter(name), TYPING_PAUSE_MS);
}
