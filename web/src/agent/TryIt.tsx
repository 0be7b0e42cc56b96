import "./TryIt.css";

import { useQueries } from "@tanstack/react-query";
import { type SubmitEvent, useState } from "react";

import { api, errorMessage, unwrap } from "../api/client";
import { type Call, isOpen } from "../calls/calls";
import { itemPath } from "../ui/address";
import { Badge } from "../ui/Badge";
import { formatCost, formatElapsed } from "../ui/format";
import { Link } from "../ui/Link";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";

const POLL_MS = 400;

/** A conversation with an agent. Each turn is a real call, through the gate. */
export function TryIt({ id }: { id: string }) {
  const [text, setText] = useState("");
  const [sent, setSent] = useState<{ said: string; call: Call }[]>([]);
  const answers = useQueries({ queries: sent.map(({ call }) => following(call)) });
  const turns = sent.map(({ said, call }, index) => ({ said, call: answers[index]?.data ?? call }));

  const send = useAction(async (said: string) => {
    const history = turns.flatMap(({ said, call }) =>
      call.text
        ? [
            { role: "user", content: said },
            { role: "assistant", content: call.text },
          ]
        : [],
    );
    const messages = [...history, { role: "user", content: said }];
    const body = { to: id, messages, session: sent[0]?.call.session, wait: false };
    const call = await unwrap(api.POST("/v1/calls", { body }));
    setSent([...sent, { said, call }]);
    setText("");
  });

  function submit(event: SubmitEvent) {
    event.preventDefault();
    send.start(text);
  }

  return (
    <div className="try-it box">
      <div role="log" aria-label="Conversation">
        {turns.length === 0 && (
          <p className="muted">Each message is a real call: it passes the gate and is charged.</p>
        )}
        {turns.map(({ said, call }) => (
          <Turn key={call.id} said={said} call={call} />
        ))}
      </div>
      {send.error && <Notice>{errorMessage(send.error)}</Notice>}
      <form onSubmit={submit}>
        <input
          className="field"
          aria-label="Message"
          placeholder="Say something"
          required
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <button className="button primary" aria-disabled={send.isPending}>
          Send
        </button>
      </form>
    </div>
  );
}

function following(call: Call) {
  return {
    queryKey: ["turn", call.id],
    queryFn: ({ signal }: { signal: AbortSignal }) =>
      unwrap(api.GET("/v1/executions/{id}", { params: { path: { id: call.id } }, signal })),
    refetchInterval: ({ state }: { state: { data?: Call } }) =>
      isOpen(state.data ?? call) && POLL_MS,
  };
}

function Turn({ said, call }: { said: string; call: Call }) {
  return (
    <>
      <p className="try-it-said prose">{said}</p>
      <div className="stack tight">
        {call.text && <p className="prose">{call.text}</p>}
        {call.error && <p className="notice">{call.error}</p>}
        <p className="cluster muted">
          <Badge word={call.state} />
          {!isOpen(call) && `${formatElapsed(call.duration_ms)} · ${formatCost(call.cost_usd)}`}
          <Link className="plain" to={itemPath("calls", call.id)}>
            Open the call
          </Link>
        </p>
      </div>
    </>
  );
}
