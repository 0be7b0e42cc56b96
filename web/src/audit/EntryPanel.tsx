import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLink, AgentLinks } from "../live/AgentLink";
import { useItem } from "../live/useItem";
import { useMay } from "../session/roles";
import { itemPath, pushQuery } from "../ui/address";
import { Badge, toneOf } from "../ui/Badge";
import { Fact, FactSection, PlainSection } from "../ui/Facts";
import { formatWord } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { PlainText } from "../ui/PlainText";
import { SidePanel } from "../ui/SidePanel";
import { Worded } from "../ui/Worded";
import { ActFacts } from "./ActFacts";
import { RouteSection } from "./RouteSection";

type Explanation = Schemas["Explanation"];

const RULINGS = { allow: "pass", escalate: "escalate", ask_human: "ask_a_person", deny: "deny" };

/** One entry of the audit log, with the reasons for its verdict and its route. */
export function EntryPanel({ id }: { id: string }) {
  const why = useItem(
    "entry",
    id,
    (signal) => api.GET("/v1/why/{number}", { params: { path: { number: Number(id) } }, signal }),
    { on: ["fleet"] },
  );
  return (
    <SidePanel
      label="Entry details"
      title={why.data?.kind ?? "Entry"}
      subtitle={`Entry ${id}`}
      onClose={() => pushQuery({ entry: "" })}
    >
      <Loaded from={why}>
        {(entry) => (
          <>
            <Particulars entry={entry} />
            {entry.route && <RouteSection name={entry.route} />}
            {entry.checks.length > 0 && <Checks entry={entry} />}
            {entry.excerpt && (
              <PlainSection title="Start of the payload">
                <PlainText text={entry.excerpt} />
              </PlainSection>
            )}
          </>
        )}
      </Loaded>
    </SidePanel>
  );
}

function Particulars({ entry }: { entry: Explanation }) {
  const { agent, to, act, recipients, approval, call } = entry;
  const may = useMay();
  return (
    <FactSection title="What happened" note={entry.detail}>
      <Fact label="Agent">{agent && <AgentLink id={agent} />}</Fact>
      <Fact label="To">{to && <AgentLink id={to} />}</Fact>
      <Fact label="Subject">{entry.subject && <code>{entry.subject}</code>}</Fact>
      {act && <ActFacts act={act} />}
      <Fact label="Priority">{entry.priority && formatWord(entry.priority)}</Fact>
      <Fact label="Reached">{recipients?.[0] && <AgentLinks ids={recipients} />}</Fact>
      <Fact label="A person">{entry.human && "Was told"}</Fact>
      <Fact label="Flag">{entry.verdict?.flag}</Fact>
      <Fact label="Approval">
        {approval && (
          <Link to="/approvals" change={{ approval: String(approval) }}>
            Approval {approval}
          </Link>
        )}
      </Fact>
      <Fact label="Call">
        {call && may("readCalls") && <Link to={itemPath("calls", call)}>Open the call</Link>}
      </Fact>
      <Fact label="Revision">{entry.revision}</Fact>
    </FactSection>
  );
}

function Checks({ entry }: { entry: Explanation }) {
  const { checks, card_lines, revision, current_revision } = entry;
  const lines = card_lines.map(({ field, value, path, line }) => {
    const place = path ? `${path}${line ? `:${line}` : ""}\n  ` : "";
    return `${place}${field}: ${JSON.stringify(value)}`;
  });
  return (
    <>
      <FactSection title="The gate’s checks">
        {checks.map(({ check, ruling, details }) => (
          <Fact key={check} label={formatWord(check)}>
            <Badge word={RULINGS[ruling]} tone={toneOf(ruling)} />{" "}
            <Worded message={details.join("; ")} />
          </Fact>
        ))}
      </FactSection>
      {lines.length > 0 && (
        <PlainSection title="The card, as it is now">
          {revision !== current_revision && (
            <p className="muted">The fleet has been loaded again since this verdict.</p>
          )}
          <PlainText text={lines.join("\n")} />
        </PlainSection>
      )}
    </>
  );
}
