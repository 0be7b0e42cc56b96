import { type Edge, MarkerType } from "@xyflow/react";

import type { Link } from "../document/edits";
import { type FlowDocument, stepsOf } from "../document/flow";
import { outletsOf } from "../document/outlets";

export type LinkEdge = Edge<{ link: Link }>;

/** The ids of a node's target handles. A loop comes back from above, clear of the other links. */
export const INLETS = { onward: "in", back: "back" };

/** A link to a step that does not exist is not drawn: the server's problem tells of it. */
export function edgesOf(flow: FlowDocument): LinkEdge[] {
  const steps = stepsOf(flow);
  return [...steps].flatMap(([from, step]) =>
    outletsOf(step).flatMap(({ field, targets, isBack }) =>
      [...new Set(targets)]
        .filter((to) => steps.has(to))
        .map((to) => ({
          id: `${from} ${field} ${to}`,
          source: from,
          sourceHandle: field,
          target: to,
          targetHandle: isBack ? INLETS.back : INLETS.onward,
          type: isBack ? "back" : "default",
          markerEnd: isBack ? { type: MarkerType.ArrowClosed, color: "var(--violet)" } : undefined,
          ariaLabel: `${from} ${isBack ? "loops back" : "leads"} to ${to}`,
          data: { link: { from, outlet: field, to } },
        })),
    ),
  );
}
