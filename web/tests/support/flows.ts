import type { FlowDocument } from "./canvas";

export const GREETER: FlowDocument = {
  name: "Greeter",
  steps: { start: { type: "start", next: "hello" }, hello: { type: "reply", text: "Hello" } },
};

export const WRITER: FlowDocument = {
  name: "Writer",
  steps: {
    outline: { type: "model", system: "Outline it.", next: "write" },
    write: { type: "model", prompt: "Expand {{ outline }}" },
  },
};

export const REFUNDS: FlowDocument = {
  name: "Refunds",
  steps: {
    confirm: { type: "human", prompt: "Refund {{ question }}?", next: "refund", else: "sorry" },
    refund: { type: "reply", text: "Refunded." },
    sorry: { type: "reply", text: "Refused: {{ confirm.feedback }}" },
  },
};
