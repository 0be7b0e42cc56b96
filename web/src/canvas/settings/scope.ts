import { createContext } from "react";

import type { FlowProblem } from "../../api/types";

/** What the fields of one step, or of the flow itself, have in common. */
export interface Scope {
  step?: string;
  problems: FlowProblem[];
  variables: string[];
}

export const ScopeContext = createContext<Scope>({ problems: [], variables: [] });

/** What ties a control to its label and its problems. */
export interface Control {
  id?: string;
  "aria-label"?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
  placeholder?: string;
}

/** An editor of one value of the document. `undefined` leaves the value out. */
export interface ValueProps {
  value: unknown;
  onChange: (value: unknown) => void;
}

export type ControlProps = ValueProps & { control: Control };
