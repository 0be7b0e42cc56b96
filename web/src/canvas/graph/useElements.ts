import type { Dimensions, OnEdgesChange, OnNodesChange } from "@xyflow/react";
import { useMemo, useState } from "react";

import type { StepRecord } from "../../api/types";
import { moveSteps } from "../document/edits";
import { stepsOf } from "../document/flow";
import { type Place, placesOf } from "../document/layout";
import { titleOf, typeOf } from "../document/stepTypes";
import { useWorkbench } from "../workbench";
import { edgesOf, type LinkEdge } from "./edges";
import type { StepNodeType } from "./StepNode";

/**
 * React Flow's nodes and edges, derived from the document.
 *
 * Only what is no part of a flow is kept here: sizes, a drag under way, and the selected links.
 */
export function useElements(runs: Map<string, StepRecord>) {
  const { flow, edit, problems, selected, select } = useWorkbench();
  const [sizes, setSizes] = useState(new Map<string, Dimensions>());
  const [dragged, setDragged] = useState(new Map<string, Place>());
  const [selectedLinks, setSelectedLinks] = useState<string[]>([]);
  const places = useMemo(() => placesOf(flow), [flow]);

  const nodes = [...stepsOf(flow)].map(([id, step]): StepNodeType => ({
    id,
    type: "step",
    position: dragged.get(id) ?? places.get(id) ?? { x: 0, y: 0 },
    measured: sizes.get(id),
    selected: selected.includes(id),
    ariaLabel: `${typeOf(step.type).title} step ${titleOf(id, step)}`,
    data: { step, run: runs.get(id), problems: problems.filter(({ step }) => step === id) },
  }));

  const edges = edgesOf(flow).map((edge) => ({
    ...edge,
    selected: selectedLinks.includes(edge.id),
    className: runs.get(edge.target)?.from.includes(edge.source) ? "taken" : undefined,
  }));

  const onNodesChange: OnNodesChange<StepNodeType> = (changes) => {
    const measured = changes
      .getByType("dimensions")
      .flatMap(({ id, dimensions }) => (dimensions ? [[id, dimensions] as const] : []));
    if (measured.length > 0) setSizes((sizes) => new Map([...sizes, ...measured]));

    const selections = changes.getByType("select");
    if (selections.length > 0) select(withSelections(selected, selections));

    const moves = changes.getByType("position");
    if (moves.length === 0) return;
    const moved = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
    const isUnderWay = moves.some(({ dragging }) => dragging);
    setDragged(isUnderWay ? moved : new Map());
    if (!isUnderWay) edit((flow) => moveSteps(flow, moved), `move ${[...moved.keys()].join()}`);
  };

  const onEdgesChange: OnEdgesChange<LinkEdge> = (changes) => {
    const removed = changes.getByType("remove").map(({ id }) => ({ id, selected: false }));
    setSelectedLinks((ids) => withSelections(ids, [...changes.getByType("select"), ...removed]));
  };

  return { nodes, edges, onNodesChange, onEdgesChange };
}

function withSelections(ids: string[], changes: { id: string; selected: boolean }[]): string[] {
  const result = new Set(ids);
  for (const { id, selected } of changes) {
    if (selected) result.add(id);
    else result.delete(id);
  }
  return [...result];
}
