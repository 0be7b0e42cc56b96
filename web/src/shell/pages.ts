import {
  Bot,
  Gauge,
  GitCompareArrows,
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
import type { ComponentType } from "react";

import { type Ability, useMay } from "../session/roles";
import { usePath } from "../ui/address";

export type LoadPage = () => Promise<{ default: ComponentType<{ id: string }> }>;

interface PageEntry {
  /** The first part of its path. The server must list it as one of the dashboard's. */
  page: string;
  label: string;
  group: string;
  icon: LucideIcon;
  /** The letter that leads to it after `g`. */
  letter: string;
  needs: Ability;
  list: LoadPage;
  /** What `/page/ID` shows. */
  item?: LoadPage;
}

// prettier-ignore
const PAGES: PageEntry[] = [
  { page: "", label: "Overview", group: "", icon: LayoutDashboard, letter: "o",
    needs: "oversee", list: () => import("../overview/OverviewPage") },
  { page: "approvals", label: "Approvals", group: "", icon: Inbox, letter: "p",
    needs: "readApprovals", list: () => import("../approvals/ApprovalsPage") },
  { page: "agents", label: "Agents", group: "Fleet", icon: Bot, letter: "a",
    needs: "readRoster", list: () => import("../roster/RosterPage"),
    item: () => import("../agent/AgentPage") },
  { page: "studio", label: "Studio", group: "Fleet", icon: Network, letter: "s",
    needs: "readRoster", list: () => import("../studio/StudioPage") },
  { page: "flows", label: "Flows", group: "Fleet", icon: Workflow, letter: "f",
    needs: "readFleet", list: () => import("../flows/FlowsPage") },
  { page: "tools", label: "Tools", group: "Fleet", icon: Wrench, letter: "t",
    needs: "oversee", list: () => import("../tools/ToolsPage"),
    item: () => import("../tools/ServerPage") },
  { page: "library", label: "Library", group: "Fleet", icon: LibraryBig, letter: "l",
    needs: "readRoster", list: () => import("../library/LibraryPage") },
  { page: "missions", label: "Missions", group: "Work", icon: Target, letter: "m",
    needs: "readFleet", list: () => import("../missions/MissionsPage"),
    item: () => import("../missions/MissionPage") },
  { page: "board", label: "Board", group: "Work", icon: SquareKanban, letter: "b",
    needs: "readBoard", list: () => import("../board/BoardPage") },
  { page: "calls", label: "Calls", group: "Work", icon: Waypoints, letter: "c",
    needs: "readCalls", list: () => import("../calls/CallsPage"),
    item: () => import("../calls/CallPage") },
  { page: "message-log", label: "Messages", group: "Work", icon: Mail, letter: "e",
    needs: "oversee", list: () => import("../messages/MessagesPage") },
  { page: "audit-log", label: "Audit log", group: "Control", icon: ScrollText, letter: "u",
    needs: "oversee", list: () => import("../audit/AuditPage") },
  { page: "plan", label: "Plan", group: "Control", icon: GitCompareArrows, letter: "n",
    needs: "oversee", list: () => import("../plan/PlanPage") },
  { page: "budgets", label: "Budgets", group: "Control", icon: Gauge, letter: "d",
    needs: "readBudgets", list: () => import("../budgets/BudgetsPage") },
  { page: "switches", label: "Stop switches", group: "Control", icon: OctagonPause, letter: "w",
    needs: "oversee", list: () => import("../switches/SwitchesPage") },
  { page: "keys", label: "Keys", group: "Control", icon: KeyRound, letter: "k",
    needs: "oversee", list: () => import("../access/KeysPage") },
  { page: "credentials", label: "Credentials", group: "Control", icon: LockKeyhole, letter: "r",
    needs: "oversee", list: () => import("../access/CredentialsPage") },
];

/** The pages that whoever is signed in may see. */
export function usePages(): PageEntry[] {
  const may = useMay();
  return PAGES.filter(({ needs }) => may(needs));
}

/** The canvas counts as part of Flows, and a role with no overview begins where its work is. */
export function useCurrentPage(): PageEntry | undefined {
  const { page } = usePath();
  const pages = usePages();
  const home = useMay()("decide") ? "approvals" : "agents";
  const named = (name: string) => pages.find((entry) => entry.page === name);
  if (page === "canvas") return named("flows");
  return page === "" ? (named("") ?? named(home)) : named(page);
}
