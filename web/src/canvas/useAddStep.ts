import { addStep, connect } from "./document/edits";
import { asFields, freeName, type Step, stepsOf } from "./document/flow";
import { type Place, placeAfter } from "./document/layout";
import { hasInlet, outletsOf } from "./document/outlets";
import { typeOf } from "./document/stepTypes";
import { useView } from "./graph/useView";
import { useWorkbench } from "./workbench";

/** The format in which a drag from the palette carries its step's type. */
export const DRAGGED_TYPE = "application/x-fleetbook-step";

export function useAddStep() {
  const { flow, edit, selected, select } = useWorkbench();
  const view = useView();
  const freeId = (type: string) => freeName(type, asFields(flow.steps));

  function at(type: string, place: Place) {
    const id = freeId(type);
    edit((flow) => addStep(flow, id, blankStep(type), place));
    select([id]);
  }

  /** Joins it to the first free outlet of the selected step, or with none of the newest. */
  function afterSelected(type: string) {
    const steps = stepsOf(flow);
    const from = hasInlet(type) ? (selected[0] ?? [...steps.keys()].at(-1)) : undefined;
    const before = from === undefined ? undefined : steps.get(from);
    const outlet =
      before && outletsOf(before).find(({ targets, isBack }) => !isBack && targets.length === 0);
    const id = freeId(type);
    const step = blankStep(type);
    const place = placeAfter(flow, from, step);

    const added = addStep(flow, id, step, place);
    edit(() =>
      from !== undefined && outlet ? connect(added, { from, outlet: outlet.field, to: id }) : added,
    );
    select([id]);
    view.reveal(added, id);
  }

  return { at, afterSelected };
}

function blankStep(type: string): Step {
  return { type, ...typeOf(type).blank };
}
