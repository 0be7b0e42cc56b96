/** The variables that could complete the `{{` before the caret, best first. */
export function completionsAt(text: string, caret: number, variables: string[]): string[] {
  const typed = openVariable(text, caret)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const place = (name: string) => name.toLowerCase().indexOf(typed);
  return variables.filter((name) => place(name) >= 0).toSorted((a, b) => place(a) - place(b));
}

/** The text with that `{{` made into a whole variable, and the place just after it. */
export function complete(text: string, caret: number, name: string) {
  const before = `${text.slice(0, openVariable(text, caret)?.index ?? caret)}{{ ${name} }}`;
  const after = text.slice(caret).replace(/^[\p{L}\p{N}_.-]*\s*\}\}/u, "");
  return { text: before + after, caret: before.length };
}

function openVariable(text: string, caret: number): RegExpExecArray | null {
  return /(?<!\\)\{\{ *([\p{L}\p{N}_.-]*)$/u.exec(text.slice(0, caret));
}
