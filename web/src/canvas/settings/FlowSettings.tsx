import { Trash2 } from "lucide-react";
import { useState } from "react";

import type { Flow } from "../../api/types";
import { DeleteDialog } from "../DeleteDialog";
import { useView } from "../graph/useView";
import { Problems, severityOf } from "../Problems";
import { Worded } from "../../ui/Worded";
import { useWorkbench } from "../workbench";
import { ScopeContext } from "./scope";
import { problemsBeyond, SpecFields } from "./SpecFields";
import { FLOW_FIELDS } from "./specs";

export function FlowSettings({ stored }: { stored: Flow | undefined }) {
  const { flow, edit, isEditable, problems } = useWorkbench();
  const [isDeleting, setIsDeleting] = useState(false);
  const own = problems.filter(({ step }) => step == null);
  const others = Object.keys(flow).filter(
    (name) => name !== "steps" && !FLOW_FIELDS.some((spec) => spec.name === name),
  );

  return (
    <ScopeContext value={{ problems: own, variables: [] }}>
      <StepProblems />
      <fieldset className="inspector-section" disabled={!isEditable}>
        <h2>The flow</h2>
        {stored?.path && (
          <p className="muted">
            It comes from <code>{stored.path}</code>. Edit that file to change it.
          </p>
        )}
        <Problems problems={problemsBeyond(own, FLOW_FIELDS)} />
        <SpecFields
          specs={FLOW_FIELDS}
          fields={flow}
          onChange={(changed, name) => edit(() => changed, name)}
        />
        {others.length > 0 && (
          <p className="muted">
            Kept as they are: <code>{others.join(", ")}</code>
          </p>
        )}
      </fieldset>
      {stored && isEditable && (
        <div className="inspector-section">
          <button className="button danger" onClick={() => setIsDeleting(true)}>
            <Trash2 /> Delete flow
          </button>
          {isDeleting && <DeleteDialog stored={stored} onClose={() => setIsDeleting(false)} />}
        </div>
      )}
    </ScopeContext>
  );
}

/** Every step's problems, each leading to its step. */
function StepProblems() {
  const { flow, problems, select } = useWorkbench();
  const view = useView();
  if (problems.every(({ step }) => step == null)) return null;

  function show(step: string) {
    select([step]);
    view.reveal(flow, step);
  }

  return (
    <div className="inspector-section">
      <h2>Problems</h2>
      <ul className="flow-problems" aria-label="Problems">
        {problems.map((problem, index) => {
          const { step, message } = problem;
          if (step == null) return null;
          return (
            <li key={index} data-severity={severityOf([problem])}>
              <button onClick={() => show(step)}>
                <strong>{step}</strong>: <Worded message={message} />
              </button>
            </li>
          );
        })}
      </ul>
    </div>
  );
}
