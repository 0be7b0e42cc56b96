import "./OrgChart.css";

import { ChevronRight, Users } from "lucide-react";
import { useMemo } from "react";

import { callsServed, type Traffic } from "../activity/traffic";
import type { Activity } from "../activity/useActivity";
import type { RosterEntry } from "../live/roster";
import { formatCount } from "../ui/format";
import { AgentTile } from "./AgentTile";
import { type Folds, keyOf, useFolds } from "./folds";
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
  const folds = useFolds();
  if (roots.length === 0) return <p className="nothing">No agents match.</p>;
  return (
    <div className="org-chart diagram box" role="group" aria-label="Org chart">
      <Level branches={roots} openDepth={depthThatFits(roots)} folds={folds} traffic={traffic} />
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
  folds: Folds;
  traffic: Map<string, Traffic> | undefined;
}

function Level({ parent, branches, ...shared }: Shared & { parent?: Branch; branches: Branch[] }) {
  const { shownUnder, showUnder } = shared.folds;
  const items = branches.slice(0, shownUnder(parent) ?? SIBLINGS_AT_A_TIME);
  const more = () => showUnder(parent, items.length + SIBLINGS_AT_A_TIME);
  return (
    <ul>
      {items.map((branch) => (
        <Node key={keyOf(branch)} branch={branch} {...shared} />
      ))}
      {items.length < branches.length && (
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

function Node({ branch, openDepth, folds, traffic }: Shared & { branch: Branch }) {
  const { name, isTeam, children, size, alive } = branch;
  const chosen = folds.shownUnder(branch);
  const isOpen = size > 0 && (chosen === undefined ? openDepth > 0 : chosen > 0);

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
            onClick={() => folds.showUnder(branch, isOpen ? 0 : SIBLINGS_AT_A_TIME)}
          >
            {formatCount(size)} <ChevronRight />
          </button>
        )}
      </div>
      {isOpen && (
        <Level
          parent={branch}
          branches={children}
          openDepth={openDepth - 1}
          folds={folds}
          traffic={traffic}
        />
      )}
    </li>
  );
}
