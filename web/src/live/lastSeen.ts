import { api, unwrap } from "../api/client";
import type { AgentSummary } from "../api/types";

/**
 * When each agent was last heard, and what time the server thinks it is.
 *
 * A heartbeat that changes nothing makes no event, so these times are polled. Ages are measured on
 * the server's clock, because the browser's may be wrong by more than a heartbeat timeout.
 */
export class LastSeen {
  #times = new Map<string, number>();
  #lastPoll: { serverNow: string; serverMs: number; localMs: number } | undefined;

  /** Run this once before listing: the list then covers what came before, and polls what follows. */
  async poll(signal: AbortSignal): Promise<void> {
    const since = this.#lastPoll?.serverNow ?? new Date().toISOString();
    const { now, agents } = await unwrap(
      api.GET("/v1/last-seen", { params: { query: { since } }, signal }),
    );
    this.#lastPoll = { serverNow: now, serverMs: Date.parse(now), localMs: performance.now() };
    for (const { id, last_seen_at } of agents) this.#times.set(id, Date.parse(last_seen_at));
  }

  /** The server's time, in milliseconds since the epoch. */
  now(): number {
    if (!this.#lastPoll) return Date.now();
    return this.#lastPoll.serverMs + performance.now() - this.#lastPoll.localMs;
  }

  of(agent: AgentSummary): number | undefined {
    if (!agent.last_seen_at) return undefined;
    return Math.max(Date.parse(agent.last_seen_at), this.#times.get(agent.id) ?? 0);
  }

  forget(id: string): void {
    this.#times.delete(id);
  }
}
