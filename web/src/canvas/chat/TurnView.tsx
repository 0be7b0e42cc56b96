import { Fact } from "../../ui/Facts";
import type { StepRecord } from "../../api/types";
import { Copyable } from "../../ui/Copyable";
import { formatCount, formatCountOf, formatDollars } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { PlainText } from "../../ui/PlainText";
import { Worded } from "../../ui/Worded";
import { RunMark } from "./RunMark";
import type { Turn } from "./turns";

export function TurnView({ turn: { said, steps, answer, pause, error } }: { turn: Turn }) {
  return (
    <div className="turn">
      <p className="turn-said">{said}</p>
      {steps.length > 0 && (
        <ol className="turn-steps" aria-label="Steps">
          {steps.map((step, index) => (
            <li key={index}>
              <StepRow step={step} />
            </li>
          ))}
        </ol>
      )}
      {answer && <p className="turn-answer">{answer}</p>}
      {pause && !answer.includes(pause.text) && <p className="turn-answer">{pause.text}</p>}
      {pause && !pause.is_question && (
        <Copyable what="command" text={`fleetbook approve ${pause.approval}`} />
      )}
      {error && (
        <Notice>
          <Worded message={error} />
        </Notice>
      )}
    </div>
  );
}

function StepRow({ step }: { step: StepRecord }) {
  const { id, label, type, usage, cost_usd, model, note, output, error } = step;
  const tokens = usage && formatCountOf(usage.input_tokens + usage.output_tokens, "token");
  const cost = cost_usd == null ? undefined : formatDollars(cost_usd);

  return (
    <details open={error != null}>
      <summary>
        <span className="truncate">{label ?? id}</span>
        <span className="muted">{[tokens, cost].filter(Boolean).join(" · ")}</span>
        <RunMark run={step} />
      </summary>
      <div className="facts">
        <dl>
          <Fact label="Type">{type}</Fact>
          <Fact label="Model">{model}</Fact>
          <Fact label="Tokens">
            {usage &&
              `${formatCount(usage.input_tokens)} in, ${formatCount(usage.output_tokens)} out`}
          </Fact>
          <Fact label="Note">{note}</Fact>
          <Fact label="Error">{error}</Fact>
        </dl>
        {output && <PlainText text={output} />}
      </div>
    </details>
  );
}
