import { use } from "react";

import { asFields, isFields } from "../document/flow";
import { useTools } from "./catalogue";
import { DataInput } from "./DataInput";
import { NamedRows } from "./NamedRows";
import { ScopeContext, type ValueProps } from "./scope";
import type { MapValues } from "./specs";
import { TemplateInput } from "./TemplateInput";

interface Props extends ValueProps {
  noun: string;
  of: MapValues;
  suggested?: string[];
}

export function MapRows({ of, ...rows }: Props) {
  const scope = use(ScopeContext);
  const Input = of === "template" ? TemplateInput : DataInput;
  const variables = {
    template: scope.variables,
    data: scope.variables,
    result: ["output", ...scope.variables],
    constant: [],
  };
  return (
    <ScopeContext value={{ ...scope, variables: variables[of] }}>
      <NamedRows blank="" {...rows}>
        {(name, value, onChange) => (
          <Input
            control={{ "aria-label": `Value of ${name}`, placeholder: "Value" }}
            value={value}
            onChange={onChange}
          />
        )}
      </NamedRows>
    </ScopeContext>
  );
}

/** A tool's arguments, with those that it declares on offer. */
export function ArgumentRows({ tool, ...edited }: ValueProps & { tool: unknown }) {
  const definition = asFields(useTools()?.find(({ name }) => name === tool)?.definition);
  const declared = Object.keys(asFields(asFields(definition.inputSchema).properties));
  // A file may give all the arguments as one variable.
  if (edited.value != null && !isFields(edited.value)) {
    return <DataInput control={{ "aria-label": "All arguments" }} {...edited} />;
  }
  return <MapRows noun="argument" of="data" suggested={declared} {...edited} />;
}
