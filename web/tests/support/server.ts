import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const BINARY = resolve(
  process.env.FLEETBOOK_BIN ?? join(import.meta.dirname, "../../../target/debug/fleetbook"),
);

/** The real binary, serving its own fleet and data folders on a loopback port. */
export class Server {
  readonly operatorKey = randomBytes(24).toString("hex");
  /** With no trailing slash. It stays the same across restarts. */
  origin = "";
  #folder: string;
  #flags: string[];
  #settings: Record<string, string>;
  #process: ChildProcess | undefined;

  constructor(folder: string, flags: string[], settings: Record<string, string>) {
    this.#folder = folder;
    this.#flags = flags;
    this.#settings = settings;
    mkdirSync(join(folder, "fleet"));
  }

  /** `data` names the data folder. A new name stands in for a server whose history was replaced. */
  async start(data = "data"): Promise<void> {
    if (!existsSync(BINARY))
      throw new Error(`No ${BINARY}. Run cargo build, or set FLEETBOOK_BIN.`);
    const listen = this.origin ? new URL(this.origin).host : "127.0.0.1:0";
    const child = spawn(
      BINARY,
      ["serve", "fleet", "--data", data, "--listen", listen, ...this.#flags],
      {
        cwd: this.#folder,
        // The developer's own FLEETBOOK_* settings must not reach the server under test.
        env: { HOME: this.#folder, FLEETBOOK_OPERATOR_KEY: this.operatorKey, ...this.#settings },
      },
    );
    this.#process = child;

    this.origin = await new Promise((ready, failed) => {
      let output = "";
      const read = (chunk: Buffer) => {
        output += chunk.toString();
        const origin = /Dashboard +(http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
        if (origin) ready(origin);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("error", failed);
      child.on("close", () => failed(new Error(`The server ended early:\n${output}`)));
    });
  }

  async stop(): Promise<void> {
    const child = this.#process;
    if (child?.exitCode !== null || child.signalCode !== null) return;
    child.kill("SIGTERM");
    await once(child, "exit");
  }

  writeFleetFile(name: string, content: object | string): void {
    this.writeFile(join("fleet", name), content);
  }

  /** `name` is relative to the folder that the server runs in. */
  writeFile(name: string, content: object | string): void {
    const path = join(this.#folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }

  async key(role: string): Promise<string> {
    const { secret } = await this.call<{ secret: string }>("POST", "/v1/keys", {
      name: role,
      role,
    });
    return secret;
  }

  async register(agent: { id: string } & Record<string, unknown>): Promise<void> {
    await this.call("POST", "/v1/agents", agent);
  }

  async heartbeat(id: string, fields: object = {}, key?: string): Promise<void> {
    await this.call("POST", `/v1/agents/${encodeURIComponent(id)}/heartbeat`, fields, key);
  }

  async remove(id: string): Promise<void> {
    await this.call("DELETE", `/v1/agents/${encodeURIComponent(id)}`);
  }

  async signInLink(): Promise<string> {
    const { url } = await this.call<{ url: string }>("POST", "/v1/sign-in-links");
    return url;
  }

  /** Calls the native API, as the operator unless given another key, and expects success. */
  async call<T>(method: string, path: string, body?: object, key = this.operatorKey): Promise<T> {
    const response = await fetch(this.origin + path, {
      method,
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return JSON.parse(text || "null") as T;
  }
}
