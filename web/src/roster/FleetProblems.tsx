import "./FleetProblems.css";

import { useQuery } from "@tanstack/react-query";
import { ChevronDown, TriangleAlert } from "lucide-react";

import { api, unwrap } from "../api/client";
import { formatCountOf } from "../ui/format";

/** A bad edit is not applied, so it makes no event and has to be asked for. */
const POLL_MS = 3000;
const MOST_SHOWN = 100;

/** What is wrong in the fleet folder. Errors are spelled out at once; warnings wait for a click. */
export function FleetProblems() {
  const { data: fleet } = useQuery({
    queryKey: ["fleet"],
    queryFn: ({ signal }) => unwrap(api.GET("/v1/fleet", { signal })),
    refetchInterval: POLL_MS,
  });
  if (!fleet || fleet.problems.length === 0) return null;

  const errors = fleet.problems.filter(({ severity }) => severity === "error");
  const warnings = fleet.problems.filter(({ severity }) => severity !== "error");
  const unshown = fleet.problems.length - MOST_SHOWN;
  const totals = [
    errors.length > 0 && formatCountOf(errors.length, "error"),
    warnings.length > 0 && formatCountOf(warnings.length, "warning"),
  ].filter(Boolean);

  return (
    <details
      className="fleet-problems"
      aria-label="Problems in the fleet folder"
      data-severity={errors.length > 0 ? "error" : "warning"}
      open={errors.length > 0}
    >
      <summary>
        <TriangleAlert />
        <strong>The fleet folder has {totals.join(" and ")}</strong>
        <ChevronDown />
      </summary>
      <ul tabIndex={0} aria-label="Problems">
        {[...errors, ...warnings].slice(0, MOST_SHOWN).map((problem, index) => (
          <li key={index}>
            <span data-severity={problem.severity}>{problem.severity}</span>{" "}
            <code>{problem.line ? `${problem.path}:${problem.line}` : problem.path}</code>{" "}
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
