import "./ApprovalCard.css";

import { useQuery } from "@tanstack/react-query";
import { EyeOff } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { ActFacts } from "../audit/ActFacts";
import { Due, When } from "../live/Age";
import { AgentLink, AgentLinks, AgentName } from "../live/AgentLink";
import { hasMarks } from "../redaction/marks";
import { useMay } from "../session/roles";
import { itemPath } from "../ui/address";
import { Avatar } from "../ui/Avatar";
import { Badge } from "../ui/Badge";
import { Fact, FactSection, PlainSection } from "../ui/Facts";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { Json } from "../ui/PlainText";
import { Worded } from "../ui/Worded";
import { describeAsk } from "./ask";
import { Decision } from "./Decision";

/** All that a person needs in order to decide, with the decision under it. */
export function ApprovalCard({ approval }: { approval: Schemas["Approval"] }) {
  const { id, state, agent, message, grant, asked, decided_at } = approval;
  const may = useMay();
  const call = approval.call ?? approval.under;
  // A list leaves out payloads. One never changes, so it is asked for once.
  const payload = useQuery({
    queryKey: ["approval payload", id],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/v1/approvals/{id}", { params: { path: { id } }, signal })),
    staleTime: Infinity,
  });
  const chain = [...(grant?.chain ?? []).filter((link) => link !== agent), agent];

  return (
    <article className="approval box" aria-label={`Approval ${id}`}>
      <header>
        <Avatar id={agent} />
        <div>
          <h2>
            <AgentName id={agent} /> <span>{describeAsk(approval)}</span>
          </h2>
          <p className="muted">
            #{id} · <When at={approval.created_at} />
          </p>
        </div>
        <Badge word={state} />
      </header>
      <div className="approval-body">
        <FactSection title="Request" isLandmark={false}>
          <Fact label="Why it stopped">
            <strong>
              <Worded message={approval.cause} />
            </strong>{" "}
            {(may("oversee") || may("decide")) && (
              <Link to={may("oversee") ? "/audit-log" : undefined} change={{ entry: String(id) }}>
                See the checks
              </Link>
            )}
          </Fact>
          <Fact label={chain.length > 1 ? "Chain" : "From"}>
            <AgentLinks ids={chain} between=" › " />
          </Fact>
          <Fact label="To">{message.to && <AgentLink id={message.to} />}</Fact>
          <ActFacts act={approval.act} />
          <Fact label="Call">
            {call && may("readCalls") && <Link to={itemPath("calls", call)}>Open the call</Link>}
          </Fact>
          <Fact label="Waits for">
            {state === "pending" && (asked ? <AgentLink id={asked} /> : "A person")}
          </Fact>
          <Fact label="Expires">{state === "pending" && <Due at={approval.expires_at} />}</Fact>
          <Fact label="Settled">
            {decided_at && (
              <>
                {approval.decided_by && `By ${approval.decided_by}, `}
                <When at={decided_at} />
              </>
            )}
          </Fact>
          <Fact label="Reason">{approval.reason}</Fact>
        </FactSection>
        <PlainSection title="Exact arguments" isLandmark={false}>
          <Loaded from={payload}>
            {({ message: { payload } }) =>
              payload == null ? <p className="muted">None.</p> : <Json value={payload} />
            }
          </Loaded>
        </PlainSection>
      </div>
      {!may("readExact") && hasMarks([approval, payload.data]) && (
        <p className="approval-redacted">
          <EyeOff /> Text marked [REDACTED …] is hidden from your role, but is part of the request.
        </p>
      )}
      {state === "pending" && may("decide") && <Decision id={id} />}
    </article>
  );
}
