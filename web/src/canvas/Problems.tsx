import "./Problems.css";

import type { FlowProblem } from "../api/types";
import { Worded } from "../ui/Worded";

/** An error blocks saving or publishing, and a warning blocks nothing. */
export function severityOf(problems: FlowProblem[]): "error" | "warning" | undefined {
  if (problems.length === 0) return undefined;
  return problems.some(({ blocks }) => blocks) ? "error" : "warning";
}

/** Whether a problem is about the field at `path`, or about a part of it. */
export function isAbout({ field }: FlowProblem, path: string): boolean {
  return field === path || [".", "["].some((mark) => field?.startsWith(path + mark));
}

export function Problems({ id, problems }: { id?: string; problems: FlowProblem[] }) {
  if (problems.length === 0) return null;
  return (
    <ul id={id} className="flow-problems">
      {problems.map((problem, index) => (
        <li key={index} data-severity={severityOf([problem])}>
          <Worded message={problem.message} />
        </li>
      ))}
    </ul>
  );
}
