import "./StepNode.css";

import { Handle, type Node, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { useEffect } from "react";

import type { FlowProblem, StepRecord } from "../../api/types";
import { RunMark } from "../chat/RunMark";
import { asText, type Step } from "../document/flow";
import { hasInlet, outletsOf } from "../document/outlets";
import { gistOf, titleOf } from "../document/stepTypes";
import { severityOf } from "../Problems";
import { StepIcon } from "../StepIcon";
import { Worded } from "../../ui/Worded";
import { INLETS } from "./edges";

export type StepNodeType = Node<
  { step: Step; problems: FlowProblem[]; run: StepRecord | undefined },
  "step"
>;

export function StepNode({ id, data, isConnectable }: NodeProps<StepNodeType>) {
  const { step, problems, run } = data;
  const outlets = outletsOf(step);
  const branches = outlets.filter(({ label }) => label);
  const worst = problems.find(({ blocks }) => blocks) ?? problems[0];
  const gist = gistOf(step);

  // React Flow measures handles when a node's size changes, which new outlets need not cause.
  const remeasure = useUpdateNodeInternals();
  const outletFields = outlets.map(({ field }) => field).join();
  useEffect(() => remeasure(id), [remeasure, id, outletFields]);

  const source = (field: string) => (
    <Handle id={field} type="source" position={Position.Right} isConnectable={isConnectable} />
  );

  return (
    <div
      className="step-node"
      data-type={asText(step.type)}
      data-severity={severityOf(problems)}
      data-run={run?.state}
    >
      <div className="step-node-head">
        <StepIcon type={step.type} />
        <div>
          <strong className="truncate">{titleOf(id, step)}</strong>
          <span className="muted truncate">{gist}</span>
        </div>
        <Handle
          id={INLETS.onward}
          type="target"
          position={Position.Left}
          className={hasInlet(step.type) ? undefined : "unseen"}
          isConnectable={isConnectable && hasInlet(step.type)}
          isConnectableStart={false}
        />
        <Handle
          id={INLETS.back}
          type="target"
          position={Position.Top}
          className="unseen"
          isConnectable={false}
        />
        {outlets[0] && branches.length === 0 && source(outlets[0].field)}
      </div>
      {step.type === "comment" && <p className="step-node-text">{asText(step.text)}</p>}
      {branches.map(({ field, label }) => (
        <div key={field} className="step-node-outlet" title={label}>
          <span className="truncate">{label}</span>
          {source(field)}
        </div>
      ))}
      {worst && (
        <div
          className="step-node-problem"
          title={problems.map(({ message }) => message).join("\n")}
        >
          <p>
            <Worded message={worst.message} />
          </p>
          {problems.length > 1 && <strong>+{problems.length - 1}</strong>}
        </div>
      )}
      {run && <RunMark run={run} />}
    </div>
  );
}
