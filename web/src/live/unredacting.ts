import { api, isRefusal, unwrap } from "../api/client";
import type { AgentSummary } from "../api/types";
import { hasMarks } from "../redaction/marks";

/** Events are redacted for everyone. This fetches the real text of the agents that they marked. */
export class Unredacting {
  /** The last event's summary of each agent that is yet to be fetched. */
  #marked = new Map<string, AgentSummary>();
  #isFetching = false;
  #onFetched: (agent: AgentSummary) => void;

  constructor(onFetched: (agent: AgentSummary) => void) {
    this.#onFetched = onFetched;
  }

  /** What to show of an event's summary meanwhile: a marked field stays as it was `before`. */
  take(agent: AgentSummary, before: AgentSummary | undefined): AgentSummary {
    this.forget(agent.id);
    if (!hasMarks(agent)) return agent;
    this.#marked.set(agent.id, agent);
    const kept = Object.entries(before ?? {}).filter(([it]) => hasMarks(Reflect.get(agent, it)));
    return { ...agent, ...Object.fromEntries(kept) };
  }

  forget(id: string): void {
    this.#marked.delete(id);
  }

  /** One request at a time. Those that a failure leaves are fetched by the next call. */
  async fetch(signal: AbortSignal): Promise<void> {
    if (this.#isFetching) return;
    this.#isFetching = true;
    for (const [id, marked] of this.#marked) {
      const agent = await unwrap(
        api.GET("/v1/agents/{id}", { params: { path: { id } }, signal }),
      ).catch((error: unknown) => (isRefusal(error) ? marked : undefined));
      if (!agent) break;
      // A later event may know better than this answer.
      if (this.#marked.get(id) !== marked) continue;
      this.forget(id);
      this.#onFetched(agent);
    }
    this.#isFetching = false;
  }
}
