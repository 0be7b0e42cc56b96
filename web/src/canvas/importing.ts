import { api, unwrap } from "../api/client";
import type { FlowProblem } from "../api/types";
import { moveSteps } from "./document/edits";
import { asFields, asText, type FlowDocument, stepsOf } from "./document/flow";
import { arrange, hasOverlaps } from "./document/layout";
import { checkFlow } from "./useCheck";

export interface Import {
  flow: FlowDocument;
  /** What only the importer could see, since it concerns parts of the file that the flow lacks. */
  remarks: FlowProblem[];
}

/** A flow with no name of its own takes `name`, or if that is empty its file's. */
export async function importFile(
  file: File,
  name: string,
  map: Record<string, string>,
): Promise<Import> {
  const body = { text: await file.text(), name: name || file.name.replace(/\.\w+$/, ""), map };
  const imported = await unwrap(api.POST("/v1/flow-import", { body }));
  const flow = asFields(imported.flow);
  const checked = new Set((await checkFlow(flow)).problems.map(identity));
  return {
    // Other editors draw smaller nodes, so their places may not leave room for ours.
    flow: hasOverlaps(flow) ? moveSteps(flow, arrange(stepsOf(flow))) : flow,
    remarks: imported.problems.filter(
      (problem) => !checked.has(identity(problem)) && !isInTodo(problem, flow),
    ),
  };
}

function identity({ step, field, message }: FlowProblem): string {
  return JSON.stringify([step, field, message]);
}

function isInTodo({ step, message }: FlowProblem, flow: FlowDocument): boolean {
  return asText(stepsOf(flow).get(step ?? "")?.todo).includes(message);
}
