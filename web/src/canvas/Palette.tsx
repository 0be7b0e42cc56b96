import "./Palette.css";

import { GROUPS, STEP_TYPES } from "./document/stepTypes";
import { StepIcon } from "./StepIcon";
import { DRAGGED_TYPE, useAddStep } from "./useAddStep";

export function Palette() {
  const addStep = useAddStep();

  return (
    <section className="palette nokey" aria-label="Steps to add">
      {GROUPS.map((group) => (
        <div key={group}>
          <h2>{group}</h2>
          {[...STEP_TYPES]
            .filter(([, type]) => type.group === group)
            .map(([type, { title, about }]) => (
              <button
                key={type}
                title={about}
                draggable
                onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_TYPE, type)}
                onClick={() => addStep.afterSelected(type)}
              >
                <StepIcon type={type} />
                {title}
              </button>
            ))}
        </div>
      ))}
    </section>
  );
}
