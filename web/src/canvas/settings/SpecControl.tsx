import { DataInput } from "./DataInput";
import { Choice, NumberInput, TextInput, WordsInput } from "./inputs";
import {
  AgentPicker,
  CredentialPicker,
  ModelPicker,
  StepPicker,
  StepsPicker,
  ToolPicker,
  ToolsPicker,
} from "./pickers";
import type { ControlProps } from "./scope";
import type { FieldSpec } from "./specs";
import { TemplateInput } from "./TemplateInput";

const PLAIN_CONTROLS = {
  number: NumberInput,
  words: WordsInput,
  data: DataInput,
  step: StepPicker,
  steps: StepsPicker,
  model: ModelPicker,
  tool: ToolPicker,
  tools: ToolsPicker,
  agent: AgentPicker,
  credential: CredentialPicker,
};

type ControlSpec = Exclude<
  FieldSpec,
  { kind: "switch" | "shapes" | "map" | "arguments" | "list" | "group" }
>;

/** The control for a field that needs only one. */
export function SpecControl({ spec, ...props }: ControlProps & { spec: ControlSpec }) {
  switch (spec.kind) {
    case "text":
      return <TextInput isLong={spec.isLong} {...props} />;
    case "template":
      return <TemplateInput isLong={spec.isLong} {...props} />;
    case "choice":
      return <Choice options={spec.options} usual={spec.usual} {...props} />;
    default: {
      const Control = PLAIN_CONTROLS[spec.kind];
      return <Control {...props} />;
    }
  }
}
