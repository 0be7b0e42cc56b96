import { ChevronRight, Trash2 } from "lucide-react";
import { useState } from "react";

import { changeStep, remove } from "../document/edits";
import { asFields, asText, type Step, withField } from "../document/flow";
import { renameStep } from "../document/rename";
import { typeOf } from "../document/stepTypes";
import { IconButton } from "../IconButton";
import { Problems } from "../Problems";
import { StepIcon } from "../StepIcon";
import { useWorkbench } from "../workbench";
import { FieldFrame } from "./FieldFrame";
import { NameInput } from "./NameInput";
import { ScopeContext } from "./scope";
import { problemsBeyond, SpecFields } from "./SpecFields";
import { fieldsOf } from "./stepFields";

export function StepSettings({ id, step }: { id: string; step: Step }) {
  const { flow, edit, isEditable, select, ...workbench } = useWorkbench();
  const { title, about } = typeOf(step.type);
  const { main, more } = fieldsOf(step.type);
  const problems = workbench.problems.filter(
    (problem) => problem.step === id && problem.field !== "todo",
  );
  const variables = workbench.variables.get(id) ?? [];
  const [isUnfolded, setIsUnfolded] = useState(more.some(({ name }) => name in step));

  const edited = {
    fields: step,
    onChange: (changed: Step, name: string) =>
      edit((flow) => changeStep(flow, id, () => changed), `${id} ${name}`),
  };

  function rename(to: string) {
    edit((flow) => renameStep(flow, id, to));
    select([to]);
  }

  return (
    <ScopeContext value={{ step: id, problems, variables }}>
      <div className="inspector-section step-heading">
        <StepIcon type={step.type} />
        <div>
          <h2>{title}</h2>
          <p className="muted">{about}</p>
        </div>
        {isEditable && (
          <IconButton
            icon={Trash2}
            label="Delete step"
            onClick={() => edit((flow) => remove(flow, [id]))}
          />
        )}
      </div>
      <fieldset className="inspector-section" disabled={!isEditable}>
        {step.todo != null && (
          <div className="notice stack tight" role="group" aria-label="To do">
            <p className="prose">
              <strong>To do before publishing:</strong> {asText(step.todo)}
            </p>
            <button
              className="button"
              onClick={() => edited.onChange(withField(step, "todo", undefined), "todo")}
            >
              Mark as done
            </button>
          </div>
        )}
        <Problems problems={problemsBeyond(problems, isUnfolded ? [...main, ...more] : main)} />
        <FieldFrame label="Id" hint="Links and variables follow a change">
          {(control) => (
            <NameInput control={control} name={id} among={asFields(flow.steps)} onRename={rename} />
          )}
        </FieldFrame>
        <SpecFields specs={main} {...edited} />
      </fieldset>
      <div className="inspector-section">
        <h2>
          <button
            className="fold"
            aria-expanded={isUnfolded}
            onClick={() => setIsUnfolded(!isUnfolded)}
          >
            <ChevronRight /> More settings
          </button>
        </h2>
        {isUnfolded && (
          <fieldset disabled={!isEditable}>
            <SpecFields specs={more} {...edited} />
          </fieldset>
        )}
      </div>
    </ScopeContext>
  );
}
