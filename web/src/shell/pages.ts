import {
  Bot,
  Gauge,
  Inbox,
  KeyRound,
  LayoutDashboard,
  LibraryBig,
  LockKeyhole,
  type LucideIcon,
  Mail,
  Network,
  OctagonPause,
  ScrollText,
  SquareKanban,
  Target,
  Waypoints,
  Workflow,
  Wrench,
} from "lucide-react";
import { type ComponentType, lazy } from "react";

import { type Ability, useMay } from "../session/roles";
import { usePath } from "../ui/address";

export interface PageEntry {
  /** The first part of its path. The server must list it as one of the dashboard's. */
  page: string;
  label: string;
  group: string;
  icon: LucideIcon;
  /** The letter that leads to it after `g`. */
  letter: string;
  needs: Ability;
  List: ComponentType;
  /** What `/page/ID` shows. */
  Item?: ComponentType<{ id: string }>;
}

// prettier-ignore
const PAGES: PageEntry[] = [
  { page: "", label: "Overview", group: "", icon: LayoutDashboard, letter: "o",
    needs: "readFleet", List: lazy(() => import("../overview/OverviewPage")) },
  { page: "approvals", label: "Approvals", group: "", icon: Inbox, letter: "p",
    needs: "readOwn", List: lazy(() => import("../approvals/ApprovalsPage")) },
  { page: "agents", label: "Agents", group: "Fleet", icon: Bot, letter: "a",
    needs: "readRoster", List: lazy(() => import("../roster/RosterPage")),
    Item: lazy(() => import("../agent/AgentPage")) },
  { page: "studio", label: "Studio", group: "Fleet", icon: Network, letter: "s",
    needs: "readRoster", List: lazy(() => import("../studio/StudioPage")) },
  { page: "flows", label: "Flows", group: "Fleet", icon: Workflow, letter: "f",
    needs: "readFleet", List: lazy(() => import("../flows/FlowsPage")) },
  { page: "tools", label: "Tools", group: "Fleet", icon: Wrench, letter: "t",
    needs: "readFleet", List: lazy(() => import("../tools/ToolsPage")),
    Item: lazy(() => import("../tools/ServerPage")) },
  { page: "library", label: "Library", group: "Fleet", icon: LibraryBig, letter: "l",
    needs: "readRoster", List: lazy(() => import("../library/LibraryPage")) },
  { page: "missions", label: "Missions", group: "Work", icon: Target, letter: "m",
    needs: "readFleet", List: lazy(() => import("../missions/MissionsPage")),
    Item: lazy(() => import("../missions/MissionPage")) },
  { page: "board", label: "Board", group: "Work", icon: SquareKanban, letter: "b",
    needs: "readBoard", List: lazy(() => import("../board/BoardPage")) },
  { page: "calls", label: "Calls", group: "Work", icon: Waypoints, letter: "c",
    needs: "readCalls", List: lazy(() => import("../calls/CallsPage")),
    Item: lazy(() => import("../calls/CallPage")) },
  { page: "message-log", label: "Messages", group: "Work", icon: Mail, letter: "e",
    needs: "readFleet", List: lazy(() => import("../messages/MessagesPage")) },
  { page: "audit-log", label: "Audit log", group: "Control", icon: ScrollText, letter: "u",
    needs: "readFleet", List: lazy(() => import("../audit/AuditPage")) },
  { page: "budgets", label: "Budgets", group: "Control", icon: Gauge, letter: "d",
    needs: "readOwn", List: lazy(() => import("../budgets/BudgetsPage")) },
  { page: "switches", label: "Stop switches", group: "Control", icon: OctagonPause, letter: "w",
    needs: "readFleet", List: lazy(() => import("../switches/SwitchesPage")) },
  { page: "keys", label: "Keys", group: "Control", icon: KeyRound, letter: "k",
    needs: "readFleet", List: lazy(() => import("../access/KeysPage")) },
  { page: "credentials", label: "Credentials", group: "Control", icon: LockKeyhole, letter: "r",
    needs: "readFleet", List: lazy(() => import("../access/CredentialsPage")) },
];

/** The pages that whoever is signed in may see. */
export function usePages(): PageEntry[] {
  const may = useMay();
  return PAGES.filter(({ needs }) => may(needs));
}

/** The canvas counts as part of Flows, and a role with no overview begins at the roster. */
export function useCurrentPage(): PageEntry | undefined {
  const { page } = usePath();
  const pages = usePages();
  const named = (name: string) => pages.find((entry) => entry.page === name);
  if (page === "canvas") return named("flows");
  return page === "" ? (named("") ?? named("agents")) : named(page);
}
