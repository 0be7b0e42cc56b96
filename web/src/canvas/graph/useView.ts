import { getViewportForBounds, useReactFlow, useReactFlowStoreApi } from "@xyflow/react";

import type { FlowDocument } from "../document/flow";
import { boxesOf, STEP_WIDTH } from "../document/layout";

export const ZOOM = { least: 0.2, most: 1.5 };
/** A young flow is shown at its natural size, with room on its right to grow. */
const FIT = { maxZoom: 1, padding: 36, leastWidth: 3.5 * STEP_WIDTH };

/** Moves the view by the document's own places, so it need not wait for an edit to be drawn. */
export function useView() {
  const { setViewport } = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();

  function fit(flow: FlowDocument) {
    const boxes = boxesOf(flow);
    if (boxes.length === 0) return;
    const x = Math.min(...boxes.map((box) => box.x));
    const y = Math.min(...boxes.map((box) => box.y));
    const right = Math.max(...boxes.map((box) => box.x + STEP_WIDTH));
    const bottom = Math.max(...boxes.map((box) => box.y + box.height));
    const bounds = { x, y, width: Math.max(right - x, FIT.leastWidth), height: bottom - y };
    const { width, height } = viewportStore.getState();
    void setViewport(
      getViewportForBounds(bounds, width, height, ZOOM.least, FIT.maxZoom, FIT.padding),
    );
  }

  /** Pans no further than it takes to show a step. */
  function reveal(flow: FlowDocument, id: string) {
    const box = boxesOf(flow).find((box) => box.id === id);
    if (!box) return;
    const { width, height, transform } = viewportStore.getState();
    const [x, y, zoom] = transform;
    void setViewport({
      x: x + shortfall(x + box.x * zoom, STEP_WIDTH * zoom, width),
      y: y + shortfall(y + box.y * zoom, box.height * zoom, height),
      zoom,
    });
  }

  return { fit, reveal };
}

/** How far a span must move to lie within `room`, with a margin. */
function shortfall(start: number, length: number, room: number): number {
  const margin = 40;
  return Math.max(margin - start, Math.min(0, room - margin - start - length));
}
