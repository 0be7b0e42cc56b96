import { Check } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLink } from "../live/AgentLink";
import { type Paged, useLive } from "../live/useLive";
import { useWholeList } from "../live/useWholeList";
import { useMay } from "../session/roles";
import { Action } from "../ui/Action";
import { Badge, toneOf } from "../ui/Badge";
import { Diff } from "../ui/Diff";
import { formatCountOf } from "../ui/format";
import { Listing, Loaded } from "../ui/Loaded";
import { PlainText } from "../ui/PlainText";
import { Section } from "../ui/Section";
import { Timeline } from "../ui/Timeline";
import { useShown } from "../ui/useShown";
import { Worded } from "../ui/Worded";
import { type Mission, MISSION_UPDATES, type MissionTask } from "./missions";

const LINES_AT_A_TIME = 15;

/** Accepting names the digest, so that what is applied is what is on the page. */
export function MissionDiff({ mission: { id, state } }: { mission: Mission }) {
  const params = { path: { id } };
  const answer = useLive(
    ["mission diff", id],
    (signal) => api.GET("/v1/missions/{id}/diff", { params, signal }),
    MISSION_UPDATES,
  );
  const mayAccept = useMay()("administer") && state === "validated";
  const accept = (digest: string) =>
    unwrap(api.POST("/v1/missions/{id}/accept", { params, body: { digest } }));

  return (
    <Loaded from={answer}>
      {({ diff, digest, files }) => (
        <Section
          title={`${formatCountOf(files.length, "file")} changed`}
          aside={
            mayAccept && (
              <Action
                label="Apply to the project"
                icon={Check}
                look="primary"
                run={() => accept(digest)}
              />
            )
          }
        >
          <Diff text={diff} />
        </Section>
      )}
    </Loaded>
  );
}

export function MissionLog({ id }: { id: number }) {
  const { items, error } = useWholeList(
    ["mission log", id],
    (query, signal) =>
      api.GET("/v1/missions/{id}/log", { params: { path: { id }, query }, signal }),
    MISSION_UPDATES,
  );
  return (
    <Section title="Log">
      <Listing
        list={useShown(items?.toReversed(), error, LINES_AT_A_TIME)}
        empty="Nothing is logged."
      >
        {(lines) => (
          <div className="box">
            <Timeline
              label="Log, newest first"
              moments={lines.map(({ at, task, stage, state, text }) => ({
                at,
                tone: toneOf(stage ?? state),
                what: (
                  <>
                    {task && <span className="chip">{task}</span>} <Worded message={text} />
                  </>
                ),
              }))}
            />
          </div>
        )}
      </Listing>
    </Section>
  );
}

export function MissionReport({ id }: { id: number }) {
  const answer = useLive(
    ["mission report", id],
    (signal) => api.GET("/v1/missions/{id}/report", { params: { path: { id } }, signal }),
    MISSION_UPDATES,
  );
  return <Loaded from={answer}>{({ markdown }) => <PlainText text={markdown} />}</Loaded>;
}

export function Reviews({ tasks }: { tasks: Paged<MissionTask> }) {
  const items = tasks.items?.filter(({ reviews }) => reviews.length > 0);
  return (
    <Listing list={{ ...tasks, items }} empty="No task has been reviewed yet.">
      {(reviewed) => (
        <div className="box">
          {reviewed.map(({ number, title, reviews }) => (
            <div key={number} className="facts">
              <h2>{title}</h2>
              <ReviewList reviews={reviews} />
            </div>
          ))}
        </div>
      )}
    </Listing>
  );
}

export function ReviewList({ reviews }: { reviews: Schemas["Review"][] }) {
  return (
    <ol className="stack tight">
      {reviews.map(({ by, verdict, reasons }, index) => (
        <li key={index} className="prose">
          <Badge word={verdict} /> <AgentLink id={by} />: {reasons}
        </li>
      ))}
    </ol>
  );
}
