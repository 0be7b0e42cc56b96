import "./StepIcon.css";

import { typeOf } from "./document/stepTypes";

export function StepIcon({ type }: { type: unknown }) {
  const { icon: Icon, group } = typeOf(type);
  return (
    <span className="step-icon" data-group={group}>
      <Icon />
    </span>
  );
}
