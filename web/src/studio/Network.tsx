import { Waypoints } from "lucide-react";

import { callsServed } from "../activity/traffic";
import type { Activity } from "../activity/useActivity";
import { Diagram } from "../diagram/Diagram";
import type { RosterEntry } from "../live/roster";
import { EmptyState } from "../ui/EmptyState";
import { formatCount } from "../ui/format";
import { Listing } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { useShown } from "../ui/useShown";
import { AgentTile } from "./AgentTile";

const MOST_LINKS = 40;
/** The share of failures from which a link is drawn as failing. */
const FAILING = 0.2;

interface Props {
  entries: RosterEntry[];
  /** While searching, the agents whose links are wanted. */
  matches: Set<string> | undefined;
  activity: Activity;
}

/** Who called whom, along the busiest links, and the other agents that were called. */
export function Network({ entries, matches, activity }: Props) {
  const hidden = new Set(
    entries.filter(({ agent }) => agent.status_visible === false).map(({ agent }) => agent.id),
  );
  const isWanted = (...ids: string[]) =>
    !ids.some((id) => hidden.has(id)) && ids.some((id) => matches?.has(id) ?? true);
  const links = activity.links
    .flatMap(({ from, ...link }) => (from && from !== link.to ? { from, ...link } : []))
    .filter(({ from, to }) => isWanted(from, to))
    .sort((a, b) => b.calls - a.calls);
  // In an order that traffic does not change, so that the picture stays still.
  const drawn = links
    .slice(0, MOST_LINKS)
    .sort((a, b) => a.from.localeCompare(b.from) || a.to.localeCompare(b.to));
  const ids = [...new Set(drawn.flatMap(({ from, to }) => [from, to]))];
  const traffic = callsServed(activity);
  const tileOf = (id: string) => <AgentTile key={id} id={id} traffic={traffic.get(id)} />;
  const others = useShown(
    [...traffic.keys()].filter((id) => isWanted(id) && !ids.includes(id)).sort(),
    null,
  );

  if (ids.length === 0 && others.items?.length === 0) {
    return (
      <EmptyState
        icon={Waypoints}
        title="No calls in this span"
        command="fleetbook call AGENT 'Hello'"
      >
        <p>Agents appear here as they are called, and as they call each other.</p>
      </EmptyState>
    );
  }
  return (
    <div className="stack">
      {links[0] && (
        <div className="stack tight">
          <Diagram
            label="Who calls whom"
            nodes={ids.map((id) => ({ id, content: tileOf(id) }))}
            edges={drawn.map(({ from, to, calls, failures }) => ({
              from,
              to,
              label: formatCount(calls),
              weight: calls / (links[0]?.calls ?? calls),
              tone: failures / calls >= FAILING ? "bad" : "active",
            }))}
          />
          <ul className="visually-hidden" aria-label="Links">
            {drawn.map(({ from, to, calls, failures }, index) => (
              <li key={index}>
                {from} to {to}: {calls}, of which {failures} failed
              </li>
            ))}
          </ul>
          <p className="muted">
            Each arrow counts calls, and is red if a fifth or more failed.{" "}
            {links.length > drawn.length &&
              `These are the busiest ${MOST_LINKS} of ${formatCount(links.length)} links. Search to see others.`}
          </p>
        </div>
      )}
      <Section title="Other agents that were called">
        <Listing list={others} empty="There are none.">
          {(ids) => <div className="tiles">{ids.map(tileOf)}</div>}
        </Listing>
      </Section>
    </div>
  );
}
