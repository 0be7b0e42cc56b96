import { createParser } from "eventsource-parser";

import { api, unwrap } from "../../api/client";
import type { Pause, StepRecord } from "../../api/types";

/** One event of a call's stream. Only one of its fields is set. */
export interface Frame {
  choices?: { delta?: { content?: string | null } }[];
  step?: StepRecord;
  pause?: Pause;
  error?: { message: string };
}

interface Call {
  to: string;
  text: string;
  session: string;
}

/** Runs a flow's draft, delivers its frames, and says whether the stream reached its end. */
export async function streamCall(
  call: Call,
  onFrame: (frame: Frame) => void,
  signal: AbortSignal,
): Promise<"whole" | "cut"> {
  const body = { ...call, stream: true, draft: true, steps: true };
  const stream = await unwrap(api.POST("/v1/calls", { body, parseAs: "stream", signal }));
  if (!stream) return "cut";

  let ending: "whole" | "cut" = "cut";
  const parser = createParser({
    onEvent({ data }) {
      if (data === "[DONE]") ending = "whole";
      else onFrame(JSON.parse(data) as Frame);
    },
  });
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return ending;
    parser.feed(value);
  }
}
