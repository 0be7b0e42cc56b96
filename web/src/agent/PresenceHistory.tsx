import { api } from "../api/client";
import { useLive } from "../live/useLive";
import { toneOf } from "../ui/Badge";
import { PlainSection } from "../ui/Facts";
import { Listing } from "../ui/Loaded";
import { Timeline } from "../ui/Timeline";
import { useShown } from "../ui/useShown";
import { describePresence } from "./PresenceSection";

const CHANGES_AT_A_TIME = 8;

export function PresenceHistory({ id }: { id: string }) {
  const { data, error } = useLive(
    ["presence", id],
    (signal) => api.GET("/v1/agents/{id}/presence", { params: { path: { id } }, signal }),
    { on: ["agent"] },
  );
  const list = useShown(data?.items, error, CHANGES_AT_A_TIME);
  return (
    <PlainSection title="Presence history">
      <Listing list={list} empty="No change is on record.">
        {(changes) => (
          <Timeline
            label="Changes of presence"
            moments={changes.map((it) => ({
              at: it.since,
              tone: toneOf(it.state),
              what: describePresence(it),
            }))}
          />
        )}
      </Listing>
    </PlainSection>
  );
}
