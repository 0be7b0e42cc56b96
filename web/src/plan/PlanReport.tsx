import "./PlanReport.css";

import type { ReactNode } from "react";

import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import type { Tone } from "../ui/Badge";
import { formatCount, formatCountOf } from "../ui/format";
import { Link } from "../ui/Link";
import { Listing } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { useShown } from "../ui/useShown";
import { Worded } from "../ui/Worded";
import { RULINGS } from "./rulings";

type Plan = Schemas["Plan"];

const LINES_AT_A_TIME = 25;

const DIRECTIONS: { direction: Schemas["ChangeDirection"]; title: string; tone: Tone }[] = [
  { direction: "gain", title: "Gains", tone: "warning" },
  { direction: "review", title: "To review, since they may be gains", tone: "warning" },
  { direction: "loss", title: "Losses", tone: "active" },
  { direction: "route", title: "Routes", tone: "neutral" },
  { direction: "other", title: "Other changes", tone: "neutral" },
];

export function summarise({ errors, widens, counts, changes }: Plan): string {
  if (errors.length > 0) {
    return `The files have ${formatCountOf(errors.length, "error")}, and those files would stay as they are in force.`;
  }
  if (!widens) return changes.length > 0 ? "Nobody would gain anything." : "Nothing would change.";
  return `Someone ${counts.gain === 0 && counts.review > 0 ? "may" : "would"} gain by this change.`;
}

interface Props {
  plan: Plan;
  folder: string;
  action: ReactNode;
}

export function PlanReport({ plan, folder, action }: Props) {
  const listedActs = plan.rejudged.reduce((sum, { count }) => sum + count, 0);
  return (
    <div className="stack">
      <div className="plan-summary box">
        <div role="status" aria-label="Summary">
          <p>
            <strong>{summarise(plan)}</strong> Of {formatCountOf(plan.acts, "recorded act")},{" "}
            {formatCount(plan.acts_changed)} would fare differently.
          </p>
          <p className="muted">
            <code>{folder}</code>
            {plan.revision != null && `, against revision ${plan.revision}`}
          </p>
        </div>
        {action}
      </div>
      <Lines title="Errors" tone="bad" items={plan.errors}>
        {({ path, line, message }) => (
          <>
            <code>{line > 0 ? `${path}:${line}` : path}</code> <Worded message={message} />
          </>
        )}
      </Lines>
      {DIRECTIONS.map(({ direction, ...look }) => {
        const items = plan.changes.filter((it) => it.direction === direction);
        const unlisted = plan.counts[direction] - items.length;
        return (
          <Lines key={direction} {...look} items={items} unlisted={unlisted}>
            {({ agent, text }) => (
              <>
                <strong>{agent && <AgentLink id={agent} />}</strong> <Worded message={text} />
              </>
            )}
          </Lines>
        );
      })}
      <Lines
        title="Recorded acts that would fare differently"
        tone="neutral"
        items={plan.rejudged}
        unlisted={plan.acts_changed - listedActs}
      >
        {(acts) => <Rejudged {...acts} />}
      </Lines>
    </div>
  );
}

function Rejudged({ agent, name, before, after, detail, count, latest }: Schemas["Rejudged"]) {
  const fate = `${RULINGS[before]} → ${after ? RULINGS[after] : "unknown"}`;
  return (
    <>
      <strong>
        <AgentLink id={agent} />
      </strong>{" "}
      <code>{name}</code>, {formatCountOf(count, "time")}, last in{" "}
      <Link change={{ entry: String(latest) }}>entry {latest}</Link>:{" "}
      <strong>{after === before ? "routed otherwise" : fate}</strong>; <Worded message={detail} />
    </>
  );
}

interface LinesProps<T> {
  title: string;
  tone: Tone;
  items: T[];
  /** How many more the server counted than it listed. */
  unlisted?: number;
  children: (item: T) => ReactNode;
}

function Lines<T>({ title, tone, items, unlisted = 0, children }: LinesProps<T>) {
  const list = useShown(items, null, LINES_AT_A_TIME);
  if (items.length === 0) return null;
  const rest = unlisted > 0 ? `, and ${formatCount(unlisted)} more that are not listed` : "";
  return (
    <Section
      title={title}
      aside={<span className="muted">{formatCount(items.length) + rest}</span>}
    >
      <Listing list={list} empty={null}>
        {(shown) => (
          <ul className="plan-lines box">
            {shown.map((item, index) => (
              <li key={index} className="dotted" data-tone={tone}>
                {children(item)}
              </li>
            ))}
          </ul>
        )}
      </Listing>
    </Section>
  );
}
