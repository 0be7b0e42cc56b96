import { use, useId } from "react";

import { useFleet } from "../../live/LiveFleetProvider";
import { Suggestions } from "../../ui/Suggestions";
import { asText, asTexts, oneOrList, stepsOf, unlessEmpty } from "../document/flow";
import { hasInlet } from "../document/outlets";
import { useWorkbench } from "../workbench";
import { useCredentials, useModels, useTools } from "./catalogue";
import { type ControlProps, ScopeContext } from "./scope";
import { MultiSelect, type Option, Select } from "./Select";

export function ModelPicker(props: ControlProps) {
  const models = useModels();
  const usual = models?.find(({ is_default }) => is_default);
  const options = (models ?? []).map(({ name, is_billing, is_usable }) => ({
    value: name,
    label: name + (is_usable ? (is_billing ? " (paid)" : "") : " (needs paid_apis_enabled)"),
  }));
  return (
    <>
      <OnePicker
        {...props}
        none={usual ? `Default (${usual.name})` : "Default"}
        options={options}
      />
      {models?.length === 0 && (
        <p className="setting-note">
          No model is set up. Start the server with <code>FLEETBOOK_MODEL_URL</code> and{" "}
          <code>FLEETBOOK_MODEL</code> set.
        </p>
      )}
    </>
  );
}

export function ToolPicker(props: ControlProps) {
  const tools = useTools();
  const options = (tools ?? []).map(({ name }) => ({ value: name }));
  return (
    <>
      <OnePicker {...props} none="Choose a tool…" options={options} />
      {tools?.length === 0 && <NoTools />}
    </>
  );
}

export function ToolsPicker({ control, value, onChange }: ControlProps) {
  const tools = useTools();
  const names = (tools ?? []).flatMap(({ name }) => [name.replace(/\..*/, ".*"), name]);
  return (
    <>
      <MultiSelect
        control={{ ...control, placeholder: "Add a tool…" }}
        options={[...new Set(names)].map((value) => ({ value }))}
        value={asTexts(value)}
        onChange={(chosen) => onChange(unlessEmpty(chosen))}
      />
      {tools?.length === 0 && <NoTools />}
    </>
  );
}

function NoTools() {
  return (
    <p className="setting-note">
      The gateway has no tools yet. Register an MCP server with <code>fleetbook server add</code>.
    </p>
  );
}

export function StepPicker(props: ControlProps) {
  return <OnePicker {...props} none="Choose a step…" options={useOtherSteps()} />;
}

export function StepsPicker({ control, value, onChange }: ControlProps) {
  return (
    <MultiSelect
      control={{ ...control, placeholder: "Connect to…" }}
      options={useOtherSteps()}
      value={asTexts(value)}
      onChange={(chosen) => onChange(oneOrList(chosen))}
    />
  );
}

function useOtherSteps(): Option[] {
  const { flow } = useWorkbench();
  const own = use(ScopeContext).step;
  return [...stepsOf(flow)]
    .filter(([id, { type }]) => id !== own && hasInlet(type))
    .map(([id, { label }]) => ({ value: id, label: label ? `${id} (${asText(label)})` : id }));
}

export function AgentPicker(props: ControlProps) {
  const entries = useFleet(({ entries }) => entries) ?? [];
  return (
    <Suggesting
      {...props}
      options={entries.map(({ agent }) => ({ value: agent.id, label: agent.name }))}
    />
  );
}

export function CredentialPicker(props: ControlProps) {
  const credentials = useCredentials() ?? [];
  return <Suggesting {...props} options={credentials.map(({ name }) => ({ value: name }))} />;
}

export function StandInPicker(props: ControlProps) {
  const tools = useTools() ?? [];
  return <Suggesting {...props} options={tools.map(({ name }) => ({ value: name }))} />;
}

function OnePicker({
  control,
  value,
  onChange,
  none,
  options,
}: ControlProps & { none: string; options: Option[] }) {
  return (
    <Select
      control={{ ...control, placeholder: none }}
      options={options}
      value={asText(value)}
      onChange={(chosen) => onChange(unlessEmpty(chosen))}
    />
  );
}

/** For a name that may be of something that does not exist yet. */
function Suggesting({ control, value, onChange, options }: ControlProps & { options: Option[] }) {
  const list = useId();
  return (
    <>
      <input
        {...control}
        className="field"
        list={list}
        autoComplete="off"
        value={asText(value)}
        onChange={(event) => onChange(unlessEmpty(event.target.value))}
      />
      <Suggestions id={list} options={options} typed={asText(value)} />
    </>
  );
}
