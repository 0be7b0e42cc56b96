import { api, errorMessage, unwrap } from "../api/client";
import { followEvents } from "../api/events";
import type { AgentSummary, FleetEvent } from "../api/types";
import { LastSeen } from "./lastSeen";
import { Roster, type RosterEntry } from "./roster";
import { Unredacting } from "./unredacting";

const PAGE_SIZE = 1000;
/** However many events arrive, the page is redrawn at most this often. */
const BATCH_MS = 200;
/** And what other events have changed is asked for at most this often. */
const TOPICS_BATCH_MS = 400;
const LAST_SEEN_POLL_MS = 3000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

export type Connection = { state: "connecting" | "live" } | { state: "lost"; reason: string };

/** Hears which topics have had events. After an outage it is given none, since any may have. */
type OnChange = (topics?: Set<string>) => Promise<void>;

export interface FleetSnapshot {
  /** Undefined until the first listing is complete. */
  entries: RosterEntry[] | undefined;
  connection: Connection;
  /** Differs whenever files were loaded, or a library agent may have joined or left the roster. */
  cardsVersion: number;
}

/**
 * A copy of the roster that follows the server: one listing, then the events after it.
 *
 * The cursor outlives a connection, so a new one resumes with no gap. Each event carries its
 * agent's whole summary, so replaying one that the listing already reflected does no harm.
 */
export class LiveFleet {
  readonly lastSeen = new LastSeen();
  #roster = new Roster();
  #cursor: string | undefined;
  #cardsVersion = 0;
  #batch: ReturnType<typeof setTimeout> | undefined;
  #listeners = new Set<() => void>();
  #snapshot: FleetSnapshot = {
    entries: undefined,
    connection: { state: "connecting" },
    cardsVersion: 0,
  };
  #topics = new Set<string>();
  #isAnnouncing = false;
  #onChange: OnChange;
  #unredacting: Unredacting | undefined;

  /** `readsExact` is whether a fetch would show this reader what an event has redacted. */
  constructor(onChange: OnChange, readsExact: boolean) {
    this.#onChange = onChange;
    if (!readsExact) return;
    this.#unredacting = new Unredacting((agent) => {
      this.#roster.put(agent);
      this.#publishRosterSoon();
    });
  }

  entry(id: string): RosterEntry | undefined {
    return this.#roster.get(id);
  }

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  snapshot = (): FleetSnapshot => this.#snapshot;

  /** Keeps the copy current until the signal aborts. A later run carries on where this one left. */
  async run(signal: AbortSignal, onInterrupted: () => void): Promise<void> {
    const stopped = () => signal.aborted;
    let retryMs = FIRST_RETRY_MS;
    const onOpen = () => {
      retryMs = FIRST_RETRY_MS;
      if (this.#snapshot.connection.state === "lost") void this.#onChange();
      this.#publish({ connection: { state: "live" } });
    };

    while (!stopped()) {
      const attempt = new AbortController();
      try {
        await this.#connect(AbortSignal.any([signal, attempt.signal]), onOpen);
      } catch (error) {
        if (stopped()) return;
        this.#publish({ connection: { state: "lost", reason: errorMessage(error) } });
      } finally {
        attempt.abort();
      }
      onInterrupted();
      // The jitter keeps every open dashboard from returning to a restarted server at once.
      await pause(retryMs * (0.5 + Math.random() / 2));
      retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    }
  }

  async #connect(signal: AbortSignal, onOpen: () => void): Promise<void> {
    await this.lastSeen.poll(signal);
    this.#cursor ??= await this.#list(signal);
    const onEvent = (event: FleetEvent) => {
      this.#apply(event);
      void this.#unredacting?.fetch(signal);
    };
    const ending = await Promise.race([
      followEvents(this.#cursor, { onOpen, onEvent }, signal),
      this.#pollLastSeen(signal),
    ]);
    if (ending === "cursor_gone") this.#cursor = undefined;
  }

  /** Loads every page, and returns the cursor from which events complete the picture. */
  async #list(signal: AbortSignal): Promise<string> {
    const fetchPage = (cursor?: string) =>
      unwrap(api.GET("/v1/agents", { params: { query: { limit: PAGE_SIZE, cursor } }, signal }));

    let page = await fetchPage();
    // Only the first page's cursor is older than every page.
    const eventsCursor = page.events_cursor;
    const agents: AgentSummary[] = [...page.items];
    while (page.next) {
      page = await fetchPage(page.next);
      agents.push(...page.items);
    }

    this.#roster.replace(agents);
    this.#cardsVersion++;
    this.#publishRoster();
    return eventsCursor;
  }

  /** Ends only by failing, which an aborted signal makes it do. */
  async #pollLastSeen(signal: AbortSignal): Promise<never> {
    for (;;) {
      await pause(LAST_SEEN_POLL_MS);
      await this.lastSeen.poll(signal);
      void this.#unredacting?.fetch(signal);
    }
  }

  #apply(event: FleetEvent): void {
    this.#cursor = event.cursor;
    this.#topics.add(event.type.slice(0, event.type.indexOf(".")));
    if (!this.#isAnnouncing) void this.#announce();
    const before = event.agent ? this.#roster.get(event.agent.id)?.agent : undefined;
    if (event.type === "fleet.applied") {
      this.#cardsVersion++;
    } else if (!event.agent) {
      return;
    } else if (event.type === "agent.removed") {
      this.#roster.remove(event.agent.id);
      this.lastSeen.forget(event.agent.id);
      this.#unredacting?.forget(event.agent.id);
    } else {
      this.#roster.put(this.#unredacting?.take(event.agent, before) ?? event.agent);
    }
    if (event.agent && isFromFile(before) !== isFromFile(this.#roster.get(event.agent.id)?.agent)) {
      this.#cardsVersion++;
    }
    this.#publishRosterSoon();
  }

  /** Each round waits for the last one's answers, so a stream of events cannot starve them. */
  async #announce(): Promise<void> {
    this.#isAnnouncing = true;
    while (this.#topics.size > 0) {
      await pause(TOPICS_BATCH_MS);
      const topics = this.#topics;
      this.#topics = new Set();
      await this.#onChange(topics);
    }
    this.#isAnnouncing = false;
  }

  #publishRosterSoon(): void {
    this.#batch ??= setTimeout(() => this.#publishRoster(), BATCH_MS);
  }

  #publishRoster(): void {
    clearTimeout(this.#batch);
    this.#batch = undefined;
    this.#publish({ entries: this.#roster.list(), cardsVersion: this.#cardsVersion });
  }

  #publish(change: Partial<FleetSnapshot>): void {
    this.#snapshot = { ...this.#snapshot, ...change };
    for (const listener of this.#listeners) listener();
  }
}

function isFromFile(agent: AgentSummary | null | undefined): boolean {
  return agent?.card_source === "file" || agent?.card_source === "scan";
}

function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
