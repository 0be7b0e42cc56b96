import { ArrowUp, X } from "lucide-react";
import { use } from "react";

import type { FlowProblem } from "../../api/types";
import { asFields, asList, type Fields, unlessEmpty, withField } from "../document/flow";
import { IconButton } from "../IconButton";
import { isAbout } from "../Problems";
import { FieldFrame, GroupFrame } from "./FieldFrame";
import { Switch } from "./inputs";
import { ArgumentRows, MapRows } from "./maps";
import { AddButton } from "./NamedRows";
import { ScopeContext, type ValueProps } from "./scope";
import { ShapeRows } from "./ShapeRows";
import { SpecControl } from "./SpecControl";
import type { FieldSpec } from "./specs";

interface Props {
  specs: FieldSpec[];
  fields: Fields;
  /** What the paths of these fields begin with, such as `cases[0].`. */
  prefix?: string;
  onChange: (fields: Fields, name: string) => void;
}

/** Edits the fields that `specs` describe, and leaves all others as they are. */
export function SpecFields({ specs, fields, prefix = "", onChange }: Props) {
  return specs
    .filter(({ name, isWanted }) => name in fields || (isWanted?.(fields) ?? true))
    .map((spec) => (
      <SpecField
        key={spec.name}
        spec={spec}
        path={prefix + spec.name}
        siblings={fields}
        value={fields[spec.name]}
        onChange={(value) => onChange(withField(fields, spec.name, value), spec.name)}
      />
    ));
}

/** The problems that none of these fields will show. */
export function problemsBeyond(problems: FlowProblem[], specs: FieldSpec[], prefix = "") {
  return problems.filter((problem) => !specs.some(({ name }) => isAbout(problem, prefix + name)));
}

type FieldProps<Spec = FieldSpec> = ValueProps & { spec: Spec; path: string };

function SpecField({ spec, path, siblings, ...edited }: FieldProps & { siblings: Fields }) {
  const problems = use(ScopeContext).problems.filter((problem) => isAbout(problem, path));
  const frame = { label: spec.label, hint: spec.hint, problems };

  switch (spec.kind) {
    case "switch":
      return <Switch label={spec.label} usual={spec.usual} problems={problems} {...edited} />;
    case "shapes":
      return (
        <GroupFrame {...frame}>
          <ShapeRows {...edited} />
        </GroupFrame>
      );
    case "map":
      return (
        <GroupFrame {...frame}>
          <MapRows noun={spec.noun} of={spec.of} {...edited} />
        </GroupFrame>
      );
    case "arguments":
      return (
        <GroupFrame {...frame}>
          <ArgumentRows tool={siblings.tool} {...edited} />
        </GroupFrame>
      );
    case "list": {
      const beyond = asList(edited.value).reduce<FlowProblem[]>(
        (rest, _, index) => problemsBeyond(rest, spec.fields, `${path}[${index}].`),
        problems,
      );
      return (
        <GroupFrame {...frame} problems={beyond}>
          <ListRows spec={spec} path={path} {...edited} />
        </GroupFrame>
      );
    }
    case "group":
      return (
        <GroupFrame {...frame} problems={problemsBeyond(problems, spec.fields, `${path}.`)}>
          <div className="setting-card setting-columns">
            <SpecFields
              specs={spec.fields}
              fields={asFields(edited.value)}
              prefix={`${path}.`}
              onChange={(fields) => edited.onChange(unlessEmpty(fields))}
            />
          </div>
        </GroupFrame>
      );
    default:
      return (
        <FieldFrame {...frame}>
          {(control) => (
            <SpecControl
              spec={spec}
              control={{ ...control, placeholder: spec.placeholder }}
              {...edited}
            />
          )}
        </FieldFrame>
      );
  }
}

function ListRows({ spec, path, value, onChange }: FieldProps<FieldSpec & { kind: "list" }>) {
  const items = asList(value);
  return (
    <>
      {items.map((item, index) => {
        const name = `${spec.noun} ${index + 1}`;
        return (
          <div key={index} className="setting-card" role="group" aria-label={name}>
            <div className="setting-card-actions">
              {index > 0 && (
                <IconButton
                  icon={ArrowUp}
                  label={`Move ${name} up`}
                  onClick={() => onChange(items.toSpliced(index - 1, 2, item, items[index - 1]))}
                />
              )}
              <IconButton
                icon={X}
                label={`Remove ${name}`}
                onClick={() => onChange(unlessEmpty(items.toSpliced(index, 1)))}
              />
            </div>
            <SpecFields
              specs={spec.fields}
              fields={asFields(item)}
              prefix={`${path}[${index}].`}
              onChange={(fields) => onChange(items.with(index, fields))}
            />
          </div>
        );
      })}
      <AddButton onClick={() => onChange([...items, spec.blank])}>Add {spec.noun}</AddButton>
    </>
  );
}
