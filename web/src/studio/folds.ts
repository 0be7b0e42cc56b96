import { replaceQuery, useQueryString } from "../ui/address";
import type { Branch } from "./orgTree";

/** The parameter, repeated for each branch that a person has changed: `12:agent:chief`. */
export const FOLDS = "show";

/** How many of a branch's children a person chose to see. With 0, it is folded. */
export interface Folds {
  shownUnder: (branch: Branch | undefined) => number | undefined;
  showUnder: (branch: Branch | undefined, count: number) => void;
}

/** The chart's folds, which are in the address. With no branch, they are about the top level. */
export function useFolds(): Folds {
  const counts = new Map<string, number>();
  for (const value of useQueryString().getAll(FOLDS)) {
    const [, count, key] = /^(\d+):(.+)$/s.exec(value) ?? [];
    if (key) counts.set(key, Number(count));
  }
  return {
    shownUnder: (branch) => counts.get(keyOf(branch)),
    showUnder(branch, count) {
      const changed = [...new Map(counts).set(keyOf(branch), count)];
      replaceQuery({ [FOLDS]: changed.map(([key, count]) => `${count}:${key}`) });
    },
  };
}

/** A team may have the same name as an agent. */
export function keyOf(branch: Branch | undefined): string {
  return branch ? `${branch.isTeam ? "team" : "agent"}:${branch.name}` : "top";
}
