import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const BINARY = resolve(
  process.env.FLEETBOOK_BIN ?? join(import.meta.dirname, "../../../target/debug/fleetbook"),
);

/** The real binary, serving its own fleet and data folders on a loopback port. */
export class Server {
  operatorKey = randomBytes(24).toString("hex");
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
    const listen = this.origin ? new URL(this.origin).host : "127.0.0.1:0";
    const command = ["serve", "fleet", "--data", data, "--listen", listen, ...this.#flags];
    const settings = { FLEETBOOK_OPERATOR_KEY: this.operatorKey, ...this.#settings };
    [, this.origin = ""] = await this.#run(
      command,
      settings,
      /Dashboard +(http:\/\/127\.0\.0\.1:\d+)\//,
    );
  }

  /** Runs `fleetbook demo` in place of a server of the test's own making. */
  async startDemo(): Promise<void> {
    const greeting = /(http:\/\/127\.0\.0\.1:\d+)\/.*FLEETBOOK_DATA=(\S+)\n/s;
    const [, origin = "", data = ""] = await this.#run(
      ["demo"],
      { TMPDIR: this.#folder },
      greeting,
    );
    this.origin = origin;
    this.operatorKey = readFileSync(join(data, "operator.key"), "utf8").trim();
  }

  /** Starts the binary, and waits until it has printed `sign`. */
  #run(command: string[], settings: Record<string, string>, sign: RegExp): Promise<string[]> {
    if (!existsSync(BINARY))
      throw new Error(`No ${BINARY}. Run cargo build, or set FLEETBOOK_BIN.`);
    // The developer's own FLEETBOOK_* settings must not reach the server under test.
    const env = { HOME: this.#folder, PATH: process.env.PATH, ...settings };
    const child = spawn(BINARY, command, { cwd: this.#folder, env });
    this.#process = child;

    return new Promise((ready, failed) => {
      let output = "";
      const read = (chunk: Buffer) => {
        output += chunk.toString();
        const match = sign.exec(output);
        if (match) ready(match);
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

  pathOf(name: string): string {
    return join(this.#folder, name);
  }

  /** `name` is relative to the folder that the server runs in. */
  writeFile(name: string, content: object | string): void {
    const path = this.pathOf(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }

  async key(role: string, teams?: string[]): Promise<string> {
    const { secret } = await this.call<{ secret: string }>("POST", "/v1/keys", {
      name: role,
      role,
      teams,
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
