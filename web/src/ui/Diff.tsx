import "./Diff.css";

import { Listing } from "./Loaded";
import { useShown } from "./useShown";

const LINES_AT_A_TIME = 2000;

/** A unified diff, with its lines coloured. */
export function Diff({ text }: { text: string }) {
  const list = useShown(text ? text.trimEnd().split("\n") : [], null, LINES_AT_A_TIME);
  return (
    <Listing list={list} empty="Nothing has changed.">
      {(lines) => (
        <pre className="diff box">
          {lines.map((line, index) => (
            <span key={index} data-line={kindOf(line)}>
              {`${line}\n`}
            </span>
          ))}
        </pre>
      )}
    </Listing>
  );
}

function kindOf(line: string): string | undefined {
  if (line.startsWith("diff ")) return "file";
  if (/^(@@|--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/.test(line)) return "place";
  if (line.startsWith("+")) return "added";
  return line.startsWith("-") ? "removed" : undefined;
}
