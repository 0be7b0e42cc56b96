import "@xyflow/react/base.css";
import "./Graph.css";

import {
  Background,
  type OnConnect,
  type OnConnectEnd,
  type OnDelete,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import type { DragEvent } from "react";

import type { StepRecord } from "../../api/types";
import { connect, remove } from "../document/edits";
import { stepsOf } from "../document/flow";
import { HEAD_HEIGHT, STEP_WIDTH } from "../document/layout";
import { hasInlet } from "../document/outlets";
import { DRAGGED_TYPE, useAddStep } from "../useAddStep";
import { useWorkbench } from "../workbench";
import { BackEdge } from "./BackEdge";
import type { LinkEdge } from "./edges";
import { StepNode, type StepNodeType } from "./StepNode";
import { useElements } from "./useElements";
import { useView, ZOOM } from "./useView";
import { ViewControls } from "./ViewControls";

const NODE_TYPES = { step: StepNode };
const EDGE_TYPES = { back: BackEdge };
const DELETE_KEYS = ["Backspace", "Delete"];
const GRID: [number, number] = [8, 8];

/** `runs` holds how each step last ran in the test chat. */
export function Graph({ runs }: { runs: Map<string, StepRecord> }) {
  const { flow, edit, isEditable } = useWorkbench();
  const elements = useElements(runs);
  const view = useView();
  const addStep = useAddStep();
  const { screenToFlowPosition } = useReactFlow();

  const onConnect: OnConnect = ({ source: from, sourceHandle: outlet, target: to }) => {
    if (outlet && from !== to) edit((flow) => connect(flow, { from, outlet, to }));
  };

  // A link may be dropped anywhere on a step, and not only on its small handle.
  const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
    const point = "changedTouches" in event ? event.changedTouches[0] : event;
    if (isValid || !fromHandle || !point) return;
    const under = document.elementFromPoint(point.clientX, point.clientY);
    const target = under?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    if (target === undefined || !hasInlet(stepsOf(flow).get(target)?.type)) return;
    onConnect({
      source: fromHandle.nodeId,
      sourceHandle: fromHandle.id ?? null,
      target,
      targetHandle: null,
    });
  };

  const onDelete: OnDelete<StepNodeType, LinkEdge> = ({ nodes, edges }) => {
    const ids = nodes.map(({ id }) => id);
    const links = edges.flatMap(({ data }) => data?.link ?? []);
    edit((flow) => remove(flow, ids, links));
  };

  function allowDrop(event: DragEvent) {
    if (isEditable && event.dataTransfer.types.includes(DRAGGED_TYPE)) event.preventDefault();
  }

  function drop(event: DragEvent) {
    const type = event.dataTransfer.getData(DRAGGED_TYPE);
    if (!type) return;
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    addStep.at(type, { x: x - STEP_WIDTH / 2, y: y - HEAD_HEIGHT / 2 });
  }

  return (
    <ReactFlow<StepNodeType, LinkEdge>
      {...elements}
      aria-label="Canvas"
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      nodesDraggable={isEditable}
      nodesConnectable={isEditable}
      // The keyboard reaches links through a step's settings.
      edgesFocusable={false}
      deleteKeyCode={isEditable ? DELETE_KEYS : null}
      selectNodesOnDrag={false}
      snapToGrid
      snapGrid={GRID}
      minZoom={ZOOM.least}
      maxZoom={ZOOM.most}
      onInit={() => view.fit(flow)}
      onConnect={onConnect}
      onConnectEnd={onConnectEnd}
      onDelete={onDelete}
      onDragOver={allowDrop}
      onDrop={drop}
    >
      <Background gap={16} />
      <ViewControls />
      {isEditable && elements.nodes.length <= 1 && (
        <p className="graph-hint">
          Name the flow, click <strong>Model</strong> to add a step that answers, and try it under{" "}
          <strong>Test</strong>. You can also drag steps here, and join them by their dots.
        </p>
      )}
    </ReactFlow>
  );
}
