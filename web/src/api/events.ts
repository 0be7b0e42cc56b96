import { createParser } from "eventsource-parser";

import { api, hasStatus, unwrap } from "./client";
import type { FleetEvent } from "./types";

/** The server writes at least every 15 s, so a longer silence is a connection that died quietly. */
const SILENCE_LIMIT_MS = 40_000;

interface Listener {
  onOpen: () => void;
  onEvent: (event: FleetEvent) => void;
}

/**
 * Delivers the events after a cursor until the stream ends, and says why it did.
 *
 * `EventSource` will not do: it hides the status of a refusal and the keep-alive comments.
 */
export async function followEvents(
  after: string,
  listener: Listener,
  signal: AbortSignal,
): Promise<"closed" | "cursor_gone"> {
  const hangUp = new AbortController();
  const watchSilence = () => setTimeout(() => hangUp.abort(), SILENCE_LIMIT_MS);
  let silence = watchSilence();

  const stream = { cursorGone: false };
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === "list_again") stream.cursorGone = true;
      else if (event === undefined) listener.onEvent(JSON.parse(data) as FleetEvent);
    },
  });

  try {
    const body = await unwrap(
      api.GET("/v1/events", {
        params: { query: { after } },
        parseAs: "stream",
        signal: AbortSignal.any([signal, hangUp.signal]),
      }),
    );
    if (!body) return "closed";
    listener.onOpen();

    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    while (!stream.cursorGone) {
      const { done, value } = await reader.read();
      if (done) return "closed";
      clearTimeout(silence);
      silence = watchSilence();
      parser.feed(value);
    }
    return "cursor_gone";
  } catch (error) {
    if (hasStatus(error, 410)) return "cursor_gone";
    throw error;
  } finally {
    clearTimeout(silence);
    hangUp.abort();
  }
}
