import type { Hit } from "../api/types";

interface Reader<T> {
  idOf: (item: T) => string;
  /** In lower case: where a fragment may be found. */
  textOf: (item: T) => string;
  /** These come first, unless the server ranked them too low for that. */
  leads?: (item: T) => boolean;
}

/**
 * The items that match a search, best first.
 *
 * The server knows words, not fragments of an id or a task. Items that only hold the typed text
 * are added to its ranking, ahead of its first loose match so that they are not buried.
 */
export function rank<T extends object>(
  items: T[],
  text: string,
  hits: Hit[],
  reader: Reader<T>,
): T[] {
  const { idOf, textOf, leads = () => true } = reader;
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return items;
  const holdsEveryWord = (item: T) => {
    const own = textOf(item);
    return words.every((word) => own.includes(word));
  };

  const byId = new Map(items.map((item) => [idOf(item), item]));
  const ranked = hits.flatMap(({ id }) => byId.get(id) ?? []);
  const rankedSet = new Set(ranked);
  const unranked = items.filter((item) => !rankedSet.has(item) && holdsEveryWord(item));

  const firstLoose = ranked.findIndex((item) => !holdsEveryWord(item));
  const cut = firstLoose < 0 ? ranked.length : firstLoose;
  const close = ranked.slice(0, cut).concat(unranked);
  const loose = ranked.slice(cut);
  const firstTrailing = loose.findIndex((item) => !leads(item));
  const looseLeaders = loose.splice(0, firstTrailing < 0 ? loose.length : firstTrailing);
  return [
    ...close.filter(leads),
    ...looseLeaders,
    ...close.filter((item) => !leads(item)),
    ...loose,
  ];
}
