import "./Diagram.css";

import { Graph, layout } from "@dagrejs/dagre";
import { type ReactNode, useId, useMemo } from "react";

import type { Tone } from "../ui/Badge";

export interface DiagramEdge {
  from: string;
  to: string;
  label?: string;
  tone?: Tone;
  /** From 0 to 1. */
  weight?: number;
}

interface Props {
  label: string;
  nodes: { id: string; content: ReactNode }[];
  edges: DiagramEdge[];
}

interface Point {
  x: number;
  y: number;
}

const NODE = { width: 208, height: 56 };
const SPACING = { rankdir: "LR", nodesep: 14, ranksep: 72 };

/** Boxes and arrows, from left to right. It scrolls and never shrinks, so its text stays readable. */
export function Diagram({ label, nodes, edges }: Props) {
  const arrow = useId();
  // Only a change of shape lays it out again.
  const shape = JSON.stringify([
    nodes.map(({ id }) => id),
    edges.map(({ from, to }) => [from, to]),
  ]);
  const { size, places, routes } = useMemo(() => arrange(shape), [shape]);

  return (
    <div className="diagram box" role="group" aria-label={label}>
      <div style={size}>
        <svg {...size} aria-hidden>
          <marker
            id={arrow}
            viewBox="0 0 8 8"
            refX={7}
            refY={4}
            orient="auto"
            markerUnits="userSpaceOnUse"
            markerWidth={8}
            markerHeight={8}
          >
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {edges.map(({ label, tone = "neutral", weight = 0 }, index) => {
            const route = routes[index] ?? [];
            const middle = route[Math.floor(route.length / 2)];
            return (
              <g key={index} data-tone={tone}>
                <path
                  d={curveThrough(route)}
                  strokeWidth={1.25 + 2 * weight}
                  markerEnd={`url(#${arrow})`}
                />
                {label && <text {...middle}>{label}</text>}
              </g>
            );
          })}
        </svg>
        {nodes.map(({ id, content }, index) => (
          <div key={id} className="diagram-node" style={{ ...NODE, ...places[index] }}>
            {content}
          </div>
        ))}
      </div>
    </div>
  );
}

function arrange(shape: string) {
  const [ids, pairs] = JSON.parse(shape) as [string[], [string, string][]];
  // Ids are free text, and the library keeps its nodes in plain objects.
  const keyOf = (id: string) => `n${id}`;
  const graph = new Graph<object, Partial<Point>, { points?: Point[] }>().setGraph({ ...SPACING });
  for (const id of ids) graph.setNode(keyOf(id), { ...NODE, x: 0, y: 0 });
  for (const [from, to] of pairs) graph.setEdge(keyOf(from), keyOf(to), {});
  layout(graph);

  const { width, height } = graph.graph() as typeof NODE;
  const centreOf = (id: string) => graph.node(keyOf(id)) as Point;
  const sideOf = (id: string, side: number) => ({
    x: centreOf(id).x + (side * NODE.width) / 2,
    y: centreOf(id).y,
  });
  return {
    size: { width, height },
    places: ids.map((id) => ({ left: sideOf(id, -1).x, top: centreOf(id).y - NODE.height / 2 })),
    routes: pairs.map(([from, to]) => {
      const { points = [] } = graph.edge(keyOf(from), keyOf(to));
      const way = Math.sign(centreOf(to).x - centreOf(from).x);
      return way === 0 ? points : [sideOf(from, way), ...points.slice(1, -1), sideOf(to, -way)];
    }),
  };
}

function curveThrough(points: Point[]): string {
  const step = ({ x, y }: Point, index: number) => {
    const before = points[index - 1];
    if (!before) return `M${x} ${y}`;
    const between = (before.x + x) / 2;
    return `C${between} ${before.y} ${between} ${y} ${x} ${y}`;
  };
  return points.map(step).join("");
}
