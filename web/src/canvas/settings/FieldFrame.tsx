import "./fields.css";

import { type ReactNode, useId } from "react";

import type { FlowProblem } from "../../api/types";
import { Problems, severityOf } from "../Problems";
import type { Control } from "./scope";

interface Props<Children> {
  label: string;
  hint?: string;
  problems?: FlowProblem[];
  children: Children;
}

/** A label, a hint and problems around one control. */
export function FieldFrame({
  label,
  hint,
  problems = [],
  children,
}: Props<(control: Control) => ReactNode>) {
  const id = useId();
  return (
    <div className="setting">
      <div className="setting-label">
        <label htmlFor={id}>{label}</label>
        <span id={`${id}hint`}>{hint}</span>
      </div>
      {children({
        id,
        "aria-describedby": problems.length > 0 ? `${id}problems` : `${id}hint`,
        "aria-invalid": severityOf(problems) === "error",
      })}
      <Problems id={`${id}problems`} problems={problems} />
    </div>
  );
}

/** The same around several controls. */
export function GroupFrame({ label, hint, problems = [], children }: Props<ReactNode>) {
  const id = useId();
  return (
    <div className="setting" role="group" aria-labelledby={id}>
      <div className="setting-label">
        <strong id={id}>{label}</strong>
        <span>{hint}</span>
      </div>
      {children}
      <Problems problems={problems} />
    </div>
  );
}
