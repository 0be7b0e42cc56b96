import type { Flow } from "../../api/types";
import { stepsOf } from "../document/flow";
import { useWorkbench } from "../workbench";
import { FlowSettings } from "./FlowSettings";
import { StepSettings } from "./StepSettings";

/** The settings of the one selected step, or else of the flow itself. */
export function Settings({ stored }: { stored: Flow | undefined }) {
  const { flow, selected } = useWorkbench();
  const id = selected.length === 1 ? selected[0] : undefined;
  const step = id === undefined ? undefined : stepsOf(flow).get(id);
  if (id === undefined || !step) return <FlowSettings stored={stored} />;
  // Keyed by place, so that the fields keep the focus when their step is renamed.
  return <StepSettings key={[...stepsOf(flow).keys()].indexOf(id)} id={id} step={step} />;
}
