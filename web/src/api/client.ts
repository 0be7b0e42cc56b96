import createClient from "openapi-fetch";

import type { paths } from "./schema";

const ANSWER_LIMIT_MS = 30_000;
/** A browser reads these as steps in a path, escaped or not, and would ask for something else. */
const UNADDRESSABLE_IDS: unknown[] = [".", ".."];

/** The native API. The session cookie travels by itself, since the origin is our own. */
export const api = createClient<paths>({ fetch: fetchWithinLimit });

api.use({
  onRequest({ params }) {
    if (!Object.values(params.path ?? {}).some((id) => UNADDRESSABLE_IDS.includes(id))) return;
    const detail = "A browser cannot ask about an id that is only dots.";
    throw new ApiError(400, { code: "malformed_path", detail });
  },
});

export type Reply<T> = Promise<{ data?: T; error?: unknown; response: Response }>;

/** An error whose message is meant for a person. */
export class Failure extends Error {}

/** An answer from the server that was not a success. */
export class ApiError extends Failure {
  readonly status: number;
  readonly code: string | undefined;

  constructor(status: number, problem: unknown) {
    super(problemText(problem, "detail") ?? `The server answered with status ${status}.`);
    this.status = status;
    this.code = problemText(problem, "code");
  }
}

/** Returns a call's body, or throws its failure as an `ApiError`. */
export async function unwrap<T>(call: Reply<T>): Promise<T> {
  const { data, error, response } = await call;
  if (!response.ok) throw new ApiError(response.status, error);
  return data as T;
}

/** As `unwrap`, but gives nothing for a 404. No other failure passes for "there is none". */
export function unwrapIfFound<T>(call: Reply<T>): Promise<T | undefined> {
  return unwrap(call).catch((error: unknown) => {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  });
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** Whether the server understood and said no, so that asking again would change nothing. */
export function isRefusal(error: unknown): boolean {
  return error instanceof ApiError && error.status < 500 && error.status !== 429;
}

/** Words for a person. The browser's own "Failed to fetch" helps nobody. */
export function errorMessage(error: unknown): string {
  return error instanceof Failure ? error.message : "The server did not answer.";
}

// The limit is on the start of the answer only, since the event stream has no end.
async function fetchWithinLimit(request: Request): Promise<Response> {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), ANSWER_LIMIT_MS);
  try {
    return await fetch(request, { signal: AbortSignal.any([request.signal, giveUp.signal]) });
  } finally {
    clearTimeout(timer);
  }
}

// A proxy in front of the server may answer with something other than a problem document.
function problemText(problem: unknown, field: "detail" | "code"): string | undefined {
  if (typeof problem !== "object" || problem === null) return undefined;
  const text: unknown = Reflect.get(problem, field);
  return typeof text === "string" ? text : undefined;
}
