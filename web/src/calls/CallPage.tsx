import { RotateCw } from "lucide-react";

import { api, unwrap } from "../api/client";
import { AgentLink } from "../live/AgentLink";
import { useRosterEntry } from "../live/LiveFleetProvider";
import { useMay } from "../session/roles";
import { ToolCallTable } from "../tools/ToolCallTable";
import { Action, FormAction } from "../ui/Action";
import { itemPath, navigate } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Fact, FactSection, FoldedSection, PlainSection } from "../ui/Facts";
import { Field } from "../ui/Field";
import { formatCost, formatElapsed, formatTime, formatTokens, formatWord } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Json } from "../ui/PlainText";
import { Section } from "../ui/Section";
import { Stats } from "../ui/Stats";
import { type Call, isOpen, useCall } from "./calls";
import { Caller } from "./CallTable";
import { Comparison } from "./Comparison";
import { Waterfall } from "./Waterfall";

export default function CallPage({ id }: { id: string }) {
  const answer = useCall(id);
  const call = answer.data;
  const may = useMay();
  const name = useRosterEntry(call?.agent ?? "")?.agent.name ?? call?.agent;

  return (
    <Page
      title={name ? `Call to ${call?.fleet_model ?? name}` : "Call"}
      parent={{ label: "Calls", to: "/calls" }}
      mark={call && <Badge word={call.state} />}
      about={call && formatTime(call.created_at)}
      actions={call && may("call") && (isOpen(call) ? <Cancel {...call} /> : <Replay {...call} />)}
    >
      <Loaded from={answer}>
        {(call) => (
          <div className="stack">
            {call.error && <p className="notice">{call.error}</p>}
            <Stats
              figures={{
                Took: formatElapsed(call.duration_ms),
                Tokens: formatTokens(call.usage),
                Cost: formatCost(call.cost_usd),
                "Charged to budgets": formatCost(call.charged?.usd),
              }}
            />
            {call.replay_of && !isOpen(call) && <Comparison id={id} />}
            <Waterfall id={id} />
            {may("oversee") && (
              <Section title="Tool calls">
                <ToolCallTable
                  filters={{ call: id }}
                  empty="The agent used no tool in this call."
                />
              </Section>
            )}
            <Section title="Details">
              <div className="split">
                <Exchange call={call} />
                <Particulars call={call} />
              </div>
            </Section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Exchange({ call: { text, request, response } }: { call: Call }) {
  return (
    <div className="box">
      <PlainSection title="Answer">
        {text ? <p className="prose">{text}</p> : <p className="muted">There is no text.</p>}
      </PlainSection>
      <PlainSection title="Request">
        <Json value={request} />
      </PlainSection>
      <FoldedSection title="Whole reply">
        <Json value={response} />
      </FoldedSection>
    </div>
  );
}

function Particulars({ call }: { call: Call }) {
  const { parent, replay_of, steps, created_at } = call;
  const approval = call.approval ?? call.run?.pause?.approval;
  const may = useMay();
  return (
    <div className="box">
      <FactSection title="Call">
        <Fact label="Agent">
          <AgentLink id={call.agent} />
        </Fact>
        <Fact label="Called by">
          <Caller {...call} />
        </Fact>
        <Fact label="Made under">
          {parent && <Link to={itemPath("calls", parent)}>The call above</Link>}
        </Fact>
        <Fact label="Replay of">
          {replay_of && <Link to={itemPath("calls", replay_of)}>The original</Link>}
        </Fact>
        <Fact label="Approval">
          {approval && may("readApprovals") && (
            <Link to="/approvals" change={{ approval: String(approval) }}>
              Approval {approval}
            </Link>
          )}
        </Fact>
        <Fact label="Verdict">
          {may("oversee") && (
            <Link to="/audit-log" change={{ entry: String(call.number) }}>
              See the checks
            </Link>
          )}
        </Fact>
        <Fact label="Model">{call.model}</Fact>
        <Fact label="Came through">{call.door}</Fact>
        <Fact label="Session">
          <Link className="plain" to="/calls" change={{ session: call.session }}>
            <code>{call.session}</code>
          </Link>
        </Fact>
        <Fact label="Id">
          <code>{call.id}</code>
        </Fact>
        <Fact label="Trace">
          <code>{call.trace_id}</code>
        </Fact>
      </FactSection>
      {call.run && (
        <FactSection title="The flow’s steps">
          {call.run.steps.map(({ id, label, state, duration_ms, error }, index) => (
            <Fact key={index} label={label ?? id}>
              <Badge word={state} /> {formatElapsed(duration_ms)}{" "}
              <span className="muted">{error}</span>
            </Fact>
          ))}
        </FactSection>
      )}
      <FactSection title="Steps">
        {steps.map(({ name, at, detail }, index) => (
          <Fact key={index} label={`+${formatElapsed(Date.parse(at) - Date.parse(created_at))}`}>
            {formatWord(name)} <span className="muted">{detail}</span>
          </Fact>
        ))}
      </FactSection>
    </div>
  );
}

function Cancel({ id }: Call) {
  const run = () => unwrap(api.POST("/v1/executions/{id}/cancel", { params: { path: { id } } }));
  return <Action label="Cancel the call" look="danger" run={run} />;
}

function Replay({ id, agent }: Call) {
  return (
    <FormAction
      label="Replay"
      icon={RotateCw}
      title="Replay this call"
      verb="Replay"
      run={(values) => {
        const body = { to: values.optional("to"), wait: false };
        return unwrap(api.POST("/v1/executions/{id}/replay", { params: { path: { id } }, body }));
      }}
      onDone={(reply) =>
        navigate(itemPath("calls", "replay" in reply ? reply.replay.id : reply.id))
      }
    >
      <p>The same request is really sent again, and the two answers are compared.</p>
      <Field label="To another agent" name="to" placeholder={agent} hint="Optional" />
    </FormAction>
  );
}
