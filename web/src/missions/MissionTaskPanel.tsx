import { AgentLink, AgentLinks } from "../live/AgentLink";
import { itemPath, pushQuery } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Diff } from "../ui/Diff";
import { Fact, FactSection, ListFact, PlainSection } from "../ui/Facts";
import { Link } from "../ui/Link";
import { SidePanel } from "../ui/SidePanel";
import { ReviewList } from "./MissionRecords";
import type { MissionTask } from "./missions";
import { StageBadge } from "./TaskGraph";

export function MissionTaskPanel({ task }: { task: MissionTask }) {
  const { assignee, reviewers, approval, turn, block, outputs, reviews, retries } = task;
  return (
    <SidePanel
      label="Task details"
      title={task.title}
      subtitle={task.key}
      mark={<StageBadge task={task} />}
      onClose={() => pushQuery({ task: "" })}
    >
      <FactSection title="Task" note={task.description}>
        <Fact label="Blocked">{block?.reason}</Fact>
        <Fact label="Next">{block?.suggested_next}</Fact>
        <Fact label="Waits for">
          {approval != null && (
            <Link to="/approvals" change={{ approval: String(approval) }}>
              Approval {approval}
            </Link>
          )}
        </Fact>
        <Fact label="Agent">{assignee && <AgentLink id={assignee} />}</Fact>
        <Fact label="Under way">
          {turn && <Link to={itemPath("calls", turn)}>Open the call</Link>}
        </Fact>
        <Fact label="Risk">
          <Badge word={task.risk} />
        </Fact>
        <Fact label="Yet to pass it">{reviewers.length > 0 && <AgentLinks ids={reviewers} />}</Fact>
        <Fact label="Sent back">
          {retries > 0 && (retries === 1 ? "Once" : `${retries} times`)}
        </Fact>
        <Fact label="Last fault">{task.slip}</Fact>
        <ListFact label="Skills" values={task.skills} />
        <ListFact label="Files" values={task.files} />
      </FactSection>
      {reviews.length > 0 && (
        <PlainSection title="Reviews">
          <ReviewList reviews={reviews} />
        </PlainSection>
      )}
      {outputs.length > 0 && (
        <PlainSection title="Output">
          {outputs.map(({ kind, content }, index) =>
            kind === "diff" ? (
              <Diff key={index} text={content} />
            ) : (
              <p key={index} className="prose">
                {content}
              </p>
            ),
          )}
        </PlainSection>
      )}
    </SidePanel>
  );
}
