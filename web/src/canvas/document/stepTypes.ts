import {
  BookOpen,
  Bot,
  CircleHelp,
  Globe,
  ListOrdered,
  type LucideIcon,
  MessageSquare,
  PhoneOutgoing,
  Play,
  Repeat,
  Signpost,
  Sparkles,
  Split,
  StickyNote,
  UserCheck,
  Wrench,
} from "lucide-react";

import { asText, asTexts, type Fields, type Step } from "./flow";

export const GROUPS = ["Think", "Act", "Steer", "Basics"] as const;

interface StepType {
  title: string;
  about: string;
  icon: LucideIcon;
  group: (typeof GROUPS)[number];
  /** The fields that tell most about a step. Its node shows the first that is set. */
  gist: string[];
  /** What a new step has besides its `type`. */
  blank?: Fields;
}

export const STEP_TYPES = new Map<string, StepType>(
  Object.entries({
    model: {
      title: "Model",
      about: "Asks a model once.",
      icon: Sparkles,
      group: "Think",
      gist: ["system", "prompt", "model"],
    },
    agent: {
      title: "Agent",
      about: "Lets a model use tools until it has an answer.",
      icon: Bot,
      group: "Think",
      gist: ["system", "tools", "prompt"],
    },
    choose: {
      title: "Choose",
      about: "Lets a model pick one branch.",
      icon: Signpost,
      group: "Think",
      gist: ["system"],
      blank: { cases: [{}, {}] },
    },
    tool: {
      title: "Tool",
      about: "Runs one tool through the gateway.",
      icon: Wrench,
      group: "Act",
      gist: ["tool"],
    },
    call: {
      title: "Call agent",
      about: "Asks another agent of the fleet.",
      icon: PhoneOutgoing,
      group: "Act",
      gist: ["agent"],
    },
    http: {
      title: "HTTP request",
      about: "Sends a request, and reads its reply.",
      icon: Globe,
      group: "Act",
      gist: ["url"],
    },
    notes: {
      title: "Search notes",
      about: "Finds notes on the board.",
      icon: BookOpen,
      group: "Act",
      gist: ["query", "tags"],
    },
    condition: {
      title: "Condition",
      about: "Takes the first case that holds.",
      icon: Split,
      group: "Steer",
      gist: [],
      blank: { cases: [{ value: "{{ question }}", is: "contains" }] },
    },
    human: {
      title: "Ask a person",
      about: "Waits for a yes or a no.",
      icon: UserCheck,
      group: "Steer",
      gist: ["prompt"],
    },
    loop: {
      title: "Loop",
      about: "Goes back to an earlier step, up to a limit.",
      icon: Repeat,
      group: "Steer",
      gist: [],
    },
    each: {
      title: "For each",
      about: "Runs some steps for every item of a list.",
      icon: ListOrdered,
      group: "Steer",
      gist: ["items"],
    },
    start: {
      title: "Start",
      about: "Where a run begins, with a message or a form.",
      icon: Play,
      group: "Basics",
      gist: [],
    },
    reply: {
      title: "Reply",
      about: "Says a text to the caller.",
      icon: MessageSquare,
      group: "Basics",
      gist: ["text"],
    },
    comment: {
      title: "Comment",
      about: "A note for readers. It never runs.",
      icon: StickyNote,
      group: "Basics",
      gist: [],
    },
  } satisfies Record<string, StepType>),
);

export function typeOf(type: unknown): StepType {
  const name = asText(type);
  const about = "Fleetbook has no step of this type.";
  return (
    STEP_TYPES.get(name) ?? {
      title: name || "No type",
      about,
      icon: CircleHelp,
      group: "Basics",
      gist: [],
    }
  );
}

export function titleOf(id: string, step: Step): string {
  return asText(step.label) || id;
}

export function gistOf(step: Step): string {
  const { gist, title } = typeOf(step.type);
  return gist.map((field) => asTexts(step[field]).join(", ")).find(Boolean) ?? title;
}
