import { BaseEdge, type EdgeProps, useInternalNode } from "@xyflow/react";

const CLEARANCE = 28;
const BEND = 8;

/** A loop's way back. It passes above both of its steps, where the built-in paths would cut through. */
export function BackEdge({ source, sourceX, sourceY, targetX, targetY, markerEnd }: EdgeProps) {
  const sourceTop = useInternalNode(source)?.internals.positionAbsolute.y ?? sourceY;
  const top = Math.min(sourceTop, targetY) - CLEARANCE;
  const side = sourceX + 2 * BEND;
  const across = targetX < side ? -BEND : BEND;
  const path = [
    `M ${sourceX} ${sourceY} h ${BEND} q ${BEND} 0 ${BEND} ${-BEND}`,
    `V ${top + BEND} q 0 ${-BEND} ${across} ${-BEND}`,
    `H ${targetX - across} q ${across} 0 ${across} ${BEND}`,
    `V ${targetY}`,
  ].join(" ");
  return <BaseEdge path={path} markerEnd={markerEnd} />;
}
