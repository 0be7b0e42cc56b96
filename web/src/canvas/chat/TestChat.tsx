import "./TestChat.css";

import { CircleStop, RotateCcw } from "lucide-react";

import { formOf } from "../document/shapes";
import { useWorkbench } from "../workbench";
import { Decision } from "./Decision";
import { FormComposer } from "./FormComposer";
import { MessageComposer } from "./MessageComposer";
import { TurnView } from "./TurnView";
import type { Chat } from "./useTestChat";

export function TestChat({ chat }: { chat: Chat }) {
  const { flow, isEditable } = useWorkbench();
  const form = formOf(flow);
  const last = chat.turns.at(-1);
  const isRunning = last?.isOver === false;
  const composer = { isRunning, onSend: chat.send };

  return (
    <div className="test-chat">
      {/* Laid out from the bottom up, the log stays at its end as it grows. */}
      <div
        className="test-chat-log"
        role="log"
        aria-label="Test chat"
        aria-busy={isRunning}
        tabIndex={0}
      >
        <div>
          {chat.turns.map((turn, index) => (
            <TurnView key={index} turn={turn} />
          ))}
          {!last && (
            <p className="test-chat-intro">
              Try the flow as a caller would, and watch its steps light up.
              {isEditable && " Sending saves the draft. Callers see no change until you publish."}
            </p>
          )}
        </div>
      </div>
      {last && (
        <div className="test-chat-actions">
          <button className="button quiet" onClick={chat.restart}>
            <RotateCcw /> New chat
          </button>
          {isRunning && (
            <button className="button quiet" onClick={chat.stop}>
              <CircleStop /> Stop
            </button>
          )}
        </div>
      )}
      {last?.isOver && last.pause?.is_question ? (
        <Decision onDecide={chat.decide} />
      ) : form ? (
        <FormComposer form={form} {...composer} />
      ) : (
        <MessageComposer {...composer} />
      )}
    </div>
  );
}
