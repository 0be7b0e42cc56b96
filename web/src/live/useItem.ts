import { ApiError, Failure } from "../api/client";
import { type Ask, type LiveOptions, useLive } from "./useLive";

/** How the server refuses an id of the wrong form. To a person, that too is a missing item. */
const MALFORMED_ID_CODES = ["malformed_path", "invalid_request"];

/** One item, kept current, by an id that may have been typed into the address. */
export function useItem<T>(noun: string, id: string, ask: Ask<T>, options?: LiveOptions) {
  const answer = useLive([noun, id], ask, options);
  if (!isMissing(answer.error)) return answer;
  return { data: undefined, error: new Failure(`There is no ${noun} with this id.`) };
}

function isMissing(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  return error.status === 404 || MALFORMED_ID_CODES.includes(error.code ?? "");
}
