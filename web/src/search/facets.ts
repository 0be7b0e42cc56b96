/** Every value that the items have, the most common first. */
export function commonestFirst<T>(items: T[], valuesOf: (item: T) => string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of items) {
    for (const value of valuesOf(item)) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a).map(([value]) => value);
}
