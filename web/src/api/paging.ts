const PAGE_SIZE = 1000;

interface PageRequest extends Record<string, unknown> {
  params: { query: { limit: number; cursor: string | undefined } };
  signal: AbortSignal;
}

export type FetchPage<T> = (request: PageRequest) => Promise<{ items: T[]; next?: string | null }>;

/** Follows a list's cursor to its end. */
export async function everyItem<T>(fetchPage: FetchPage<T>, signal: AbortSignal): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await fetchPage({ params: { query: { limit: PAGE_SIZE, cursor } }, signal });
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return items;
}
