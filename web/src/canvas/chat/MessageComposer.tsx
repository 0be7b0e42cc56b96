import { ArrowUp } from "lucide-react";
import { type KeyboardEvent, useState } from "react";

import { type ComposerProps, useSending } from "./useSending";

export function MessageComposer(props: ComposerProps) {
  const [text, setText] = useState("");
  const { isBusy, send } = useSending(props);

  async function submit() {
    if (text.trim() && (await send(text))) setText((now) => (now === text ? "" : now));
  }

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    void submit();
  }

  return (
    <div className="composer message-composer">
      <textarea
        className="field"
        aria-label="Message"
        placeholder="Send a message"
        rows={1}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={sendOnEnter}
      />
      <button
        className="button primary"
        aria-label="Send"
        aria-disabled={isBusy}
        onClick={() => void submit()}
      >
        <ArrowUp />
      </button>
    </div>
  );
}
