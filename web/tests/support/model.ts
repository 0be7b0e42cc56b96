import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** The texts of one answer. A promise among them holds back the rest. */
type Pieces = (string | Promise<void>)[];
/** A number is a status to fail with. */
type Answer = Pieces | number;

interface ModelRequest {
  messages: { role: string; content: string }[];
  stream?: boolean;
}

const USAGE = { prompt_tokens: 30, completion_tokens: 12 };

/** An OpenAI-compatible model on a loopback port, which gives the answers that a test scripts. */
export class ScriptedModel {
  readonly requests: ModelRequest[] = [];
  #answers: Answer[] = [];
  #server = createServer((request, response) => void this.#answer(request, response));

  /** Returns the address of its API. */
  async start(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  stop(): void {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  script(...answers: Answer[]): void {
    this.#answers.push(...answers);
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A health probe.
    if (request.method === "GET") {
      sendJson(response, 200, {});
      return;
    }
    const asked = (await json(request)) as ModelRequest;
    this.requests.push(asked);
    const answer = this.#answers.shift() ?? 500;
    if (typeof answer === "number") {
      sendJson(response, answer, { error: { message: "The model is out of tea." } });
    } else if (asked.stream) {
      await stream(response, answer);
    } else {
      let content = "";
      for await (const piece of texts(answer)) content += piece;
      const choice = { index: 0, message: { role: "assistant", content }, finish_reason: "stop" };
      sendJson(response, 200, { object: "chat.completion", choices: [choice], usage: USAGE });
    }
  }
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function stream(response: ServerResponse, pieces: Pieces): Promise<void> {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (chunk: object) =>
    response.write(`data: ${JSON.stringify({ object: "chat.completion.chunk", ...chunk })}\n\n`);
  for await (const content of texts(pieces)) send({ choices: [{ index: 0, delta: { content } }] });
  send({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }] });
  send({ choices: [], usage: USAGE });
  response.end("data: [DONE]\n\n");
}

async function* texts(pieces: Pieces): AsyncGenerator<string> {
  for (const piece of pieces) {
    if (typeof piece === "string") yield piece;
    else await piece;
  }
}

/** A pause in an answer, which lasts until the test has seen what it wants to. */
export function hold(): { held: Promise<void>; release: () => void } {
  let release!: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  return { held, release };
}
