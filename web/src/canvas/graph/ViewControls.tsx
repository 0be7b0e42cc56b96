import { Panel, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Network, Plus } from "lucide-react";

import { moveSteps } from "../document/edits";
import { stepsOf } from "../document/flow";
import { arrange } from "../document/layout";
import { IconButton } from "../IconButton";
import { useWorkbench } from "../workbench";
import { useView } from "./useView";

export function ViewControls() {
  const { flow, edit, isEditable } = useWorkbench();
  const { zoomIn, zoomOut } = useReactFlow();
  const view = useView();

  function tidy() {
    const tidied = moveSteps(flow, arrange(stepsOf(flow)));
    edit(() => tidied);
    view.fit(tidied);
  }

  return (
    <Panel position="bottom-left" className="view-controls">
      <IconButton icon={Minus} label="Zoom out" onClick={() => void zoomOut()} />
      <IconButton icon={Plus} label="Zoom in" onClick={() => void zoomIn()} />
      <IconButton icon={Maximize} label="Show the whole flow" onClick={() => view.fit(flow)} />
      {isEditable && <IconButton icon={Network} label="Tidy up" onClick={tidy} />}
    </Panel>
  );
}
