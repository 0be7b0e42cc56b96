import type { AgentSummary } from "../api/types";
import type { RosterEntry } from "../live/roster";
import { isLive } from "../live/status";
import { collator } from "../ui/format";

export interface Branch {
  /** An agent's id, or a team's name. */
  name: string;
  isTeam: boolean;
  children: Branch[];
  /** How many agents are below it, and how many of those are alive. */
  size: number;
  alive: number;
}

/**
 * The `wanted` agents under their managers. Those with neither manager nor reports are grouped by team.
 *
 * The reports of a hidden agent go to the next manager up.
 */
export function orgTree(entries: RosterEntry[], wanted: Set<string>): Branch[] {
  const byId = new Map(entries.map((entry) => [entry.agent.id, entry]));
  const managerOf = ({ id, reports_to }: AgentSummary): AgentSummary | undefined => {
    const passed = new Set([id]);
    let manager = byId.get(reports_to ?? "")?.agent;
    while (manager?.status_visible === false && !passed.has(manager.id)) {
      passed.add(manager.id);
      manager = byId.get(manager.reports_to ?? "")?.agent;
    }
    return manager && !passed.has(manager.id) ? manager : undefined;
  };

  const reports = new Map<string | undefined, AgentSummary[]>();
  const placed = new Set<string>();
  for (const id of wanted) {
    let agent = byId.get(id)?.agent;
    while (agent && !placed.has(agent.id)) {
      const manager = managerOf(agent);
      placed.add(agent.id);
      append(reports, manager?.id, agent);
      agent = manager;
    }
  }

  const isAlive = (id: string) => isLive(byId.get(id)?.status ?? "unseen");
  const branchOf = (name: string, isTeam: boolean, members: AgentSummary[] = []): Branch => {
    // The roster puts live agents first. Here, one keeps its place when it lapses.
    const children = members
      .sort(
        (a, b) =>
          Number(reports.has(b.id)) - Number(reports.has(a.id)) || collator.compare(a.name, b.name),
      )
      .map(({ id }) => branchOf(id, false, reports.get(id)));
    const size = children.reduce((sum, it) => sum + it.size + 1, 0);
    const alive = children.reduce((sum, it) => sum + it.alive + Number(isAlive(it.name)), 0);
    return { name, isTeam, children, size, alive };
  };

  const tops = reports.get(undefined) ?? [];
  const teams = new Map<string, AgentSummary[]>();
  for (const agent of tops)
    if (!reports.has(agent.id)) append(teams, agent.team ?? "No team", agent);
  return [
    ...branchOf(
      "",
      true,
      tops.filter(({ id }) => reports.has(id)),
    ).children,
    ...[...teams]
      .sort(([a], [b]) => collator.compare(a, b))
      .map(([team, members]) => branchOf(team, true, members)),
  ];
}

function append<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}
