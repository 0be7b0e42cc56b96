import { createContext, use } from "react";

import type { FlowProblem } from "../api/types";
import type { FlowDocument } from "./document/flow";
import type { Edit } from "./useDraft";

/** What the graph, the palette and the settings all work on. */
export interface Workbench {
  flow: FlowDocument;
  edit: Edit;
  isEditable: boolean;
  problems: FlowProblem[];
  /** By step id, the variables that its templates may use. */
  variables: Map<string, string[]>;
  /** The ids of the selected steps, each of which exists. */
  selected: string[];
  /** Selects steps, and shows the settings. */
  select: (ids: string[]) => void;
}

export const WorkbenchContext = createContext<Workbench | undefined>(undefined);

export function useWorkbench(): Workbench {
  const workbench = use(WorkbenchContext);
  if (!workbench) throw new Error("useWorkbench needs an Editor above it");
  return workbench;
}
