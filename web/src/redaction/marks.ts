/** Whether redaction has left a mark, such as `[REDACTED email]`, anywhere in a value. */
export function hasMarks(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes("[REDACTED ");
}
