import type { AgentSummary } from "../api/types";
import { collator } from "../ui/format";
import { isLive, type Status, statusOf } from "./status";

/** An agent, with what filtering needs worked out once per change instead of once per keystroke. */
export interface RosterEntry {
  agent: AgentSummary;
  status: Status;
  searchText: string;
  /** Differs after every event about this agent, even one that leaves its summary alone. */
  version: number;
}

/** The agents that the server lists. A change costs one map write; ordering waits for `list`. */
export class Roster {
  /** In name order as of the last `list`, with newcomers at the end. */
  #entries = new Map<string, RosterEntry>();
  #inNameOrder = true;
  #version = 0;

  put(agent: AgentSummary): void {
    if (agent.archived_at) {
      this.remove(agent.id);
      return;
    }
    if (this.#entries.get(agent.id)?.agent.name !== agent.name) this.#inNameOrder = false;
    this.#entries.set(agent.id, {
      agent,
      status: statusOf(agent),
      searchText: searchTextOf(agent),
      version: ++this.#version,
    });
  }

  get(id: string): RosterEntry | undefined {
    return this.#entries.get(id);
  }

  remove(id: string): void {
    this.#entries.delete(id);
  }

  replace(agents: AgentSummary[]): void {
    this.#entries.clear();
    for (const agent of agents) this.put(agent);
  }

  /** Live agents first, then by name. */
  list(): RosterEntry[] {
    const entries = [...this.#entries.values()];
    if (!this.#inNameOrder) {
      // Keeping the result makes the next sort a near-linear merge of the few newcomers.
      entries.sort(byName);
      this.#entries = new Map(entries.map((entry) => [entry.agent.id, entry]));
      this.#inNameOrder = true;
    }
    const live = entries.filter((entry) => isLive(entry.status));
    return live.concat(entries.filter((entry) => !isLive(entry.status)));
  }
}

function byName({ agent: a }: RosterEntry, { agent: b }: RosterEntry): number {
  return collator.compare(a.name, b.name) || collator.compare(a.id, b.id);
}

function searchTextOf(agent: AgentSummary): string {
  const { id, name, title, role, team, model, provider, task_id, task_title } = agent;
  return [id, name, title, role, team, model, provider, task_id, task_title, ...agent.capabilities]
    .join("\n")
    .toLowerCase();
}
