/** A browser may refuse storage. A choice then lasts as long as the page. */
export function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}
