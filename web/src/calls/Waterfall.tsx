import "./Waterfall.css";

import { api } from "../api/client";
import { useNow } from "../live/Age";
import { usePaged } from "../live/useLive";
import { itemPath } from "../ui/address";
import { Badge, toneOf } from "../ui/Badge";
import { formatCost, formatElapsed } from "../ui/format";
import { Section } from "../ui/Section";
import { Table } from "../ui/Table";
import { type Call, isOpen } from "./calls";
import { Callee } from "./CallTable";

const CALLS_AT_A_TIME = 200;

/** A call and those made under it, each as a bar on the first one's time. */
export function Waterfall({ id }: { id: string }) {
  const list = usePaged(
    ["call tree", id],
    (query, signal) =>
      api.GET("/v1/executions/{id}/tree", { params: { path: { id }, query }, signal }),
    { limit: CALLS_AT_A_TIME },
  );
  const now = useNow();
  const calls = list.items ?? [];
  const startOf = (call: Call) => Date.parse(call.created_at);
  const endOf = (call: Call) => (isOpen(call) ? now : Date.parse(call.ended_at ?? call.created_at));
  const start = Math.min(...calls.map(startOf));
  const span = Math.max(1, ...calls.map((call) => endOf(call) - start));
  const share = (ms: number) => `${(100 * ms) / span}%`;
  const cost = calls.reduce((sum, { cost_usd }) => sum + (cost_usd ?? 0), 0);

  return (
    <Section
      title="Call tree"
      aside={cost > 0 && <span className="muted">{formatCost(cost)} in all</span>}
    >
      <Table
        label="Call tree"
        list={{ ...list, items: list.items && inTreeOrder(calls, id) }}
        columns={[
          {
            title: "Agent",
            cell: ({ call, depth }) => (
              <span
                className="waterfall-name"
                style={{ marginLeft: `${Math.max(0, depth - 1)}rem` }}
                data-nested={depth > 0}
              >
                <Callee {...call} />
              </span>
            ),
          },
          {
            title: "State",
            cell: ({ call }) => <Badge word={call.state} />,
            width: 6,
            isMinor: true,
          },
          {
            title: "Time",
            cell: ({ call }) => (
              <span
                className="waterfall-bar"
                role="img"
                aria-label={`${call.state}, begun after ${formatElapsed(startOf(call) - start)}`}
                data-tone={toneOf(call.state)}
                style={{
                  marginLeft: share(startOf(call) - start),
                  width: share(endOf(call) - startOf(call)),
                }}
              />
            ),
          },
          {
            title: "Took",
            cell: ({ call }) => formatElapsed(call.duration_ms),
            width: 5,
            isAtEnd: true,
          },
          {
            title: "Cost",
            cell: ({ call }) => formatCost(call.cost_usd),
            width: 6,
            isAtEnd: true,
            isMinor: true,
          },
        ]}
        keyOf={({ call }) => call.id}
        linkOf={({ call }) => ({ to: itemPath("calls", call.id) })}
        empty="The call is no longer kept."
      />
    </Section>
  );
}

/** Each call, followed by those that it made. */
function inTreeOrder(calls: Call[], rootId: string) {
  const below = (call: Call, depth: number): { call: Call; depth: number }[] => [
    { call, depth },
    ...calls.filter(({ parent }) => parent === call.id).flatMap((it) => below(it, depth + 1)),
  ];
  return calls.filter(({ id }) => id === rootId).flatMap((root) => below(root, 0));
}
