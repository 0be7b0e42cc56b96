import { asFields, type FlowDocument, type Step, stepsOf, withField, withSteps } from "./flow";
import { type Place, placesOf } from "./layout";
import { withTargets } from "./outlets";

/** One connection, from an outlet of a step. */
export interface Link {
  from: string;
  outlet: string;
  to: string;
}

export function changeStep(
  flow: FlowDocument,
  id: string,
  change: (step: Step) => Step,
): FlowDocument {
  const step = stepsOf(flow).get(id);
  return step ? { ...flow, steps: withField(asFields(flow.steps), id, change(step)) } : flow;
}

export function addStep(flow: FlowDocument, id: string, step: Step, place: Place): FlowDocument {
  return withSteps(flow, stepsOf(pinned(flow)).set(id, stepAt(step, place)));
}

export function moveSteps(flow: FlowDocument, moves: Map<string, Place>): FlowDocument {
  const places = new Map([...placesOf(flow), ...moves]);
  const steps = stepsOf(flow);
  for (const [id, place] of places) {
    const step = steps.get(id);
    if (step) steps.set(id, stepAt(step, place));
  }
  return withSteps(flow, steps);
}

export function connect(flow: FlowDocument, { from, outlet, to }: Link): FlowDocument {
  return changeStep(pinned(flow), from, (step) =>
    withTargets(step, ({ field, targets, isBack }) => {
      if (field !== outlet || targets.includes(to)) return targets;
      return isBack ? [to] : [...targets, to];
    }),
  );
}

/** Removes links, and steps with every link that leads to them. */
export function remove(flow: FlowDocument, ids: string[], links: Link[] = []): FlowDocument {
  const isCut = (from: string, outlet: string, to: string) =>
    ids.includes(to) ||
    links.some((link) => link.from === from && link.outlet === outlet && link.to === to);
  const kept = [...stepsOf(pinned(flow))].filter(([id]) => !ids.includes(id));
  return withSteps(
    flow,
    kept.map(([id, step]) => [
      id,
      withTargets(step, ({ field, targets }) => targets.filter((to) => !isCut(id, field, to))),
    ]),
  );
}

/** Automatic places follow the graph's shape, so they are written down before it changes. */
function pinned(flow: FlowDocument): FlowDocument {
  return moveSteps(flow, new Map());
}

function stepAt(step: Step, { x, y }: Place): Step {
  return { ...step, at: [Math.round(x), Math.round(y)] };
}
