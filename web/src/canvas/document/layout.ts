import { Graph, layout } from "@dagrejs/dagre";

import { asList, asText, type FlowDocument, type Step, stepsOf } from "./flow";
import { outletsOf } from "./outlets";

export interface Place {
  x: number;
  y: number;
}

// These follow StepNode.css, since places are needed before anything is drawn.
export const STEP_WIDTH = 192;
export const HEAD_HEIGHT = 52;
const OUTLET_HEIGHT = 26;
const COMMENT_LINE = { height: 18, letters: 26, most: 8 };

const COLUMN_GAP = 48;
const ROW_GAP = 56;

/** Where each step is: at its `at`, or else where the automatic layout puts it. */
export function placesOf(flow: FlowDocument): Map<string, Place> {
  const places = new Map<string, Place>();
  const unplaced = new Map<string, Step>();
  let top = 0;
  for (const [id, step] of stepsOf(flow)) {
    const [x, y] = asList(step.at);
    if (typeof x === "number" && typeof y === "number") {
      places.set(id, { x, y });
      top = Math.max(top, y + heightOf(step) + ROW_GAP);
    } else {
      unplaced.set(id, step);
    }
  }
  for (const [id, { x, y }] of arrange(unplaced)) places.set(id, { x, y: y + top });
  return places;
}

/** Lays steps out from left to right, in the order that they run. */
export function arrange(steps: Map<string, Step>): Map<string, Place> {
  if (steps.size === 0) return new Map();
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", ranksep: COLUMN_GAP, nodesep: ROW_GAP });
  // Dagre keeps nodes in plain objects, where an id such as `constructor` would go astray.
  const key = (id: string) => `step ${id}`;
  const boxes = [...steps].map(([id, step]) => {
    const box = { width: STEP_WIDTH, height: heightOf(step), x: 0, y: 0 };
    graph.setNode(key(id), box);
    return { id, box };
  });
  for (const [id, step] of steps) {
    const onward = outletsOf(step).flatMap(({ targets, isBack }) => (isBack ? [] : targets));
    for (const to of onward) if (steps.has(to)) graph.setEdge(key(id), key(to), {});
  }
  // Dagre knows nothing of outlets. Its first order follows theirs, and its search would cross them.
  layout(graph, { disableOptimalOrderHeuristic: true });
  return new Map(
    boxes.map(({ id, box }) => [id, { x: box.x - box.width / 2, y: box.y - box.height / 2 }]),
  );
}

/** The first free place in the column after a step, or with none in the first column. */
export function placeAfter(flow: FlowDocument, id: string | undefined, step: Step): Place {
  const boxes = boxesOf(flow);
  const before = boxes.find((box) => box.id === id);
  const start = before ? { x: before.x + STEP_WIDTH + COLUMN_GAP, y: before.y } : boxes[0];
  const box = { x: start?.x ?? 0, y: start?.y ?? 0, height: heightOf(step) };
  for (const other of boxes.toSorted((a, b) => a.y - b.y)) {
    if (overlap(box, other)) box.y = other.y + other.height + ROW_GAP;
  }
  return box;
}

export function hasOverlaps(flow: FlowDocument): boolean {
  const boxes = boxesOf(flow);
  return boxes.some((box, index) => boxes.slice(0, index).some((other) => overlap(box, other)));
}

type Box = Place & { height: number };

export function boxesOf(flow: FlowDocument): (Box & { id: string })[] {
  const steps = stepsOf(flow);
  return [...placesOf(flow)].map(([id, at]) => ({
    id,
    ...at,
    height: heightOf(steps.get(id) ?? {}),
  }));
}

function overlap(a: Box, b: Box): boolean {
  const margin = 16;
  const isApart = a.y >= b.y + b.height + margin || b.y >= a.y + a.height + margin;
  return Math.abs(a.x - b.x) < STEP_WIDTH + margin && !isApart;
}

function heightOf(step: Step): number {
  if (step.type === "comment") {
    const lines = Math.ceil(asText(step.text).length / COMMENT_LINE.letters);
    return HEAD_HEIGHT + COMMENT_LINE.height * Math.min(lines, COMMENT_LINE.most);
  }
  return HEAD_HEIGHT + OUTLET_HEIGHT * outletsOf(step).filter(({ label }) => label).length;
}
