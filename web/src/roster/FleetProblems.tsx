import "./FleetProblems.css";

import { ChevronDown, TriangleAlert } from "lucide-react";

import { formatCountOf } from "../ui/format";
import { useFleetStatus } from "./useFleetStatus";

const MOST_SHOWN = 100;

/** What is wrong in the agent files. Errors are spelled out at once; warnings wait for a click. */
export function FleetProblems() {
  const fleet = useFleetStatus();
  if (!fleet || fleet.errors + fleet.warnings === 0) return null;

  // The list is capped, with errors first. The counts are not.
  const { errors, warnings, scans } = fleet;
  const shown = fleet.problems.slice(0, MOST_SHOWN);
  const unshown = errors + warnings - shown.length;
  const totals = [
    errors > 0 && formatCountOf(errors, "error"),
    warnings > 0 && formatCountOf(warnings, "warning"),
  ].filter(Boolean);

  return (
    <details
      className="fleet-problems"
      aria-label="Problems in agent files"
      data-severity={errors > 0 ? "error" : "warning"}
      open={errors > 0}
    >
      <summary>
        <TriangleAlert />
        <strong>The agent files have {totals.join(" and ")}</strong>
        <ChevronDown />
      </summary>
      <ul tabIndex={0} aria-label="Problems">
        {shown.map((problem, index) => (
          <li key={index}>
            <span data-severity={problem.severity}>{problem.severity}</span>{" "}
            <code title={problem.path}>
              {shortPath(problem.path, scans)}
              {problem.line > 0 && `:${problem.line}`}
            </code>{" "}
            {problem.message}
          </li>
        ))}
        {unshown > 0 && (
          <li>
            Run <code>fleetbook check</code> on the folder to see the other{" "}
            {formatCountOf(unshown, "problem")}.
          </li>
        )}
      </ul>
    </details>
  );
}

/** A scanned file's path, from the name of its scanned folder on. */
function shortPath(path: string, scans: string[]): string {
  const scan = scans.find((folder) => path.startsWith(`${folder}/`));
  return scan ? path.slice(scan.lastIndexOf("/") + 1) : path;
}
