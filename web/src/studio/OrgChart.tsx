import "./OrgChart.css";

import { ChevronRight, Users } from "lucide-react";
import { useMemo, useState } from "react";

import { callsServed, type Traffic } from "../activity/traffic";
import type { Activity } from "../activity/useActivity";
import type { RosterEntry } from "../live/roster";
import { formatCount } from "../ui/format";
import { useShown } from "../ui/useShown";
import { AgentTile } from "./AgentTile";
import { type Branch, orgTree } from "./orgTree";

const SIBLINGS_AT_A_TIME = 12;
/** Levels are opened from the top for as long as no more than this many tiles show. */
const MOST_TILES_AT_FIRST = 48;

interface Props {
  entries: RosterEntry[];
  matches: Set<string>;
  activity: Activity | undefined;
}

export function OrgChart({ entries, matches, activity }: Props) {
  const roots = useMemo(() => orgTree(entries, matches), [entries, matches]);
  const traffic = useMemo(() => activity && callsServed(activity), [activity]);
  if (roots.length === 0) return <p className="nothing">No agents match.</p>;
  return (
    <div className="org-chart diagram box" role="group" aria-label="Org chart">
      <Level branches={roots} openDepth={depthThatFits(roots)} traffic={traffic} />
    </div>
  );
}

function depthThatFits(level: Branch[], above = 0): number {
  const shown = level.slice(0, above === 0 ? SIBLINGS_AT_A_TIME : undefined);
  const below = shown.flatMap(({ children }) => children.slice(0, SIBLINGS_AT_A_TIME));
  const count = above + shown.length;
  if (below.length === 0 || count + below.length > MOST_TILES_AT_FIRST) return 0;
  return 1 + depthThatFits(below, count);
}

interface Shared {
  /** How many levels from here on are open, until a person says otherwise. */
  openDepth: number;
  traffic: Map<string, Traffic> | undefined;
}

function Level({ branches, ...shared }: Shared & { branches: Branch[] }) {
  const { items = [], more } = useShown(branches, null, SIBLINGS_AT_A_TIME);
  return (
    <ul>
      {items.map((branch) => (
        <Node key={`${String(branch.isTeam)} ${branch.name}`} branch={branch} {...shared} />
      ))}
      {more && (
        <li>
          <div className="org-node">
            <button className="button" onClick={more}>
              {formatCount(branches.length - items.length)} more
            </button>
          </div>
        </li>
      )}
    </ul>
  );
}

function Node({ branch, openDepth, traffic }: Shared & { branch: Branch }) {
  const { name, isTeam, children, size, alive } = branch;
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = size > 0 && (chosen ?? openDepth > 0);

  return (
    <li>
      <div className="org-node">
        {isTeam ? (
          <div className="tile box">
            <Users />
            <div>
              <strong className="truncate">{name}</strong>
              <p className="muted">
                {formatCount(alive)} of {formatCount(size)} alive
              </p>
            </div>
          </div>
        ) : (
          <AgentTile id={name} traffic={traffic?.get(name)} />
        )}
        {size > 0 && (
          <button
            className="org-toggle"
            aria-label={`${formatCount(size)} under ${name}`}
            title={`${formatCount(alive)} of ${formatCount(size)} alive`}
            aria-expanded={isOpen}
            onClick={() => setChosen(!isOpen)}
          >
            {formatCount(size)} <ChevronRight />
          </button>
        )}
      </div>
      {isOpen && <Level branches={children} openDepth={openDepth - 1} traffic={traffic} />}
    </li>
  );
}
