import type { Activity } from "./useActivity";

export interface Traffic {
  id: string;
  calls: number;
  failures: number;
}

/** Each agent's calls, whoever made them. */
export function callsServed({ links }: Activity): Map<string, Traffic> {
  const served = new Map<string, Traffic>();
  for (const { to: id, calls, failures } of links) {
    const before = served.get(id) ?? { calls: 0, failures: 0 };
    served.set(id, { id, calls: before.calls + calls, failures: before.failures + failures });
  }
  return served;
}
