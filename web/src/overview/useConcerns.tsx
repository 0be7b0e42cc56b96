import {
  FileWarning,
  Gauge,
  HeartCrack,
  Inbox,
  type LucideIcon,
  OctagonPause,
  Target,
  TimerOff,
  Wrench,
  ZapOff,
} from "lucide-react";
import type { ReactNode } from "react";

import { describePresence } from "../agent/PresenceSection";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { describeAsk } from "../approvals/ask";
import { usePendingApprovals } from "../approvals/usePendingApprovals";
import { describeUse, useBudgets } from "../budgets/budgets";
import { AgentName } from "../live/AgentLink";
import { useFleet } from "../live/LiveFleetProvider";
import type { RosterEntry } from "../live/roster";
import { useWholeList } from "../live/useWholeList";
import { useEveryMission } from "../missions/missions";
import { useFleetStatus } from "../roster/useFleetStatus";
import { useMay } from "../session/roles";
import {
  describeTarget,
  isTripped,
  radiusAddress,
  suspectFrom,
  useSwitches,
} from "../switches/switches";
import { healthOf, useServers } from "../tools/servers";
import { itemPath } from "../ui/address";
import type { Tone } from "../ui/Badge";
import { formatCountOf } from "../ui/format";
import type { Target as LinkTarget } from "../ui/Link";

interface Matter {
  subject: ReactNode;
  text: string;
  at?: string;
  target: LinkTarget;
}

export interface Concern {
  title: string;
  icon: LucideIcon;
  tone: Tone;
  /** Where all of its kind are. */
  all: LinkTarget;
  matters: Matter[];
  hasMore?: boolean;
}

const SLA_POLL_MS = 10_000;

/** Each kind of thing that needs a person. "Nothing" is said only once every source has answered. */
export function useConcerns() {
  const entries = useFleet(({ entries }) => entries);
  const fleet = useFleetStatus();
  const approvals = usePendingApprovals();
  const missions = useEveryMission();
  const switches = useSwitches();
  const budgets = useBudgets();
  const servers = useServers();
  const slas = useWholeList(
    ["sla"],
    (query, signal) => api.GET("/v1/sla", { params: { query }, signal }),
    {
      everyMs: SLA_POLL_MS,
    },
  );
  const readsFleet = useMay()("readFleet");
  const lists = [approvals, switches, budgets, servers, slas, ...(readsFleet ? [missions] : [])];

  // prettier-ignore
  const kinds: Concern[] = [
    { title: "Tripped breakers", icon: ZapOff, tone: "bad", all: { to: "/switches" },
      matters: mattersOf(switches.items, ofTrip) },
    { title: "Approvals", icon: Inbox, tone: "warning", all: { to: "/approvals" },
      matters: mattersOf(approvals.items, ofApproval), hasMore: approvals.more !== undefined },
    { title: "Missions", icon: Target, tone: "active", all: { to: "/missions" },
      matters: mattersOf(missions.items, ofMission) },
    { title: "Stop switches", icon: OctagonPause, tone: "bad", all: { to: "/switches" },
      matters: mattersOf(switches.items, ofSwitch) },
    { title: "Lapsed agents", icon: HeartCrack, tone: "bad",
      all: { to: "/agents", change: { status: "offline" } },
      matters: mattersOf(entries, ofLapse).sort(newestFirst) },
    { title: "SLA breaches", icon: TimerOff, tone: "bad",
      all: { to: "/audit-log", change: { kind: "sla" } }, matters: mattersOf(slas.items, ofSla) },
    { title: "Budgets near a cap", icon: Gauge, tone: "warning", all: { to: "/budgets" },
      matters: mattersOf(budgets.items, ofBudget) },
    { title: "Tool servers", icon: Wrench, tone: "warning", all: { to: "/tools" },
      matters: mattersOf(servers.items, ofServer) },
    { title: "Bad files", icon: FileWarning, tone: "bad", all: { to: "/agents" },
      matters: mattersOf(fleet?.problems, ofProblem) },
  ];

  const concerns = kinds.filter(({ matters }) => matters.length > 0);
  const isWhole = entries && (fleet ?? !readsFleet) && lists.every(({ items }) => items);
  return {
    data: concerns.length > 0 || isWhole ? concerns : undefined,
    error: lists.find(({ error }) => error)?.error ?? null,
  };
}

function mattersOf<T>(items: T[] | undefined, matterOf: (item: T) => Matter | undefined): Matter[] {
  return (items ?? []).flatMap((item) => matterOf(item) ?? []);
}

function newestFirst({ at: a = "" }: Matter, { at: b = "" }: Matter): number {
  return Number(a < b) - Number(a > b);
}

function aboutAgent(id: string, text: string, at?: string): Matter {
  return { subject: <AgentName id={id} />, text, at, target: { to: itemPath("agents", id) } };
}

function ofApproval(approval: Schemas["Approval"]): Matter {
  const target = { to: "/approvals", change: { approval: String(approval.id) } };
  return { ...aboutAgent(approval.agent, describeAsk(approval), approval.created_at), target };
}

function ofMission({ id, title, state, paused }: Schemas["MissionView"]): Matter | undefined {
  const about = (text: string) => ({
    subject: title,
    text,
    target: { to: itemPath("missions", id) },
  });
  if (state === "validated") return about("has a diff for you to accept");
  if (state === "blocked") return about("is blocked");
  return paused && state !== "cancelled" ? about(`is paused: ${paused}`) : undefined;
}

function ofTrip(stop: Schemas["Switch"]): Matter | undefined {
  if (!isTripped(stop)) return undefined;
  const { target: id = "", reason, at } = stop;
  const text = `is frozen, since ${reason ?? "a breaker tripped"}`;
  return { ...aboutAgent(id, text, at), target: { to: radiusAddress(id, suspectFrom(stop)) } };
}

function ofSwitch(stop: Schemas["Switch"]): Matter | undefined {
  if (isTripped(stop)) return undefined;
  const text = `is ${stop.since ? "contained" : "stopped"}${stop.reason ? `: ${stop.reason}` : ""}`;
  return { subject: describeTarget(stop), text, at: stop.at, target: { to: "/switches" } };
}

/** An agent that said goodbye, or that an operator turned off, is no cause for alarm. */
function ofLapse({ agent: { id, presence, standing } }: RosterEntry): Matter | undefined {
  if (presence.state !== "lapsed" || standing === "disabled") return undefined;
  if (["deregistered", "imported"].includes(presence.reason)) return undefined;
  return aboutAgent(id, describePresence(presence).toLowerCase(), presence.since);
}

function ofSla(report: Schemas["SlaReport"]): Matter | undefined {
  const { agent, uptime, uptime_target, late_replies, replies } = report;
  if (report.is_uptime_breached) {
    return aboutAgent(
      agent,
      `was up ${uptime.toFixed(2)}% of the time, and promises ${uptime_target}%`,
    );
  }
  if (!report.is_response_time_breached) return undefined;
  return aboutAgent(agent, `was late with ${late_replies} of its ${replies} replies`);
}

function ofBudget(line: Schemas["BudgetLine"]): Matter | undefined {
  if (!line.is_near) return undefined;
  const subject =
    line.scope === "agent" ? <AgentName id={line.name} /> : `The ${line.scope} ${line.name}`;
  return {
    subject,
    text: `has used ${describeUse(line)} a ${line.period}`,
    target: { to: "/budgets" },
  };
}

function ofServer(server: Schemas["McpServer"]): Matter | undefined {
  const { slug, withheld } = server;
  const about = (text: string) => ({
    subject: slug,
    text,
    target: { to: itemPath("tools", slug) },
  });
  if (withheld > 0) return about(`has ${formatCountOf(withheld, "changed tool")} to accept`);
  return ["unhealthy", "resting"].includes(healthOf(server)) ? about("is failing") : undefined;
}

function ofProblem({ severity, path, line, message }: Schemas["FileProblem"]): Matter | undefined {
  if (severity !== "error") return undefined;
  return { subject: line > 0 ? `${path}:${line}` : path, text: message, target: { to: "/agents" } };
}
