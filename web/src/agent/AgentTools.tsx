import { Wrench } from "lucide-react";

import { api } from "../api/client";
import type { AgentDetail } from "../api/types";
import { usePaged } from "../live/useLive";
import { useMay } from "../session/roles";
import { descriptionOf } from "../tools/servers";
import { ToolCallTable } from "../tools/ToolCallTable";
import { EmptyState } from "../ui/EmptyState";
import { Section } from "../ui/Section";
import { Table } from "../ui/Table";

export function AgentTools({ agent: { id, slug } }: { agent: AgentDetail }) {
  return (
    <div className="stack">
      {useMay()("administer") && <Offered id={id} slug={slug} />}
      <Section title="Tool calls">
        <ToolCallTable filters={{ agent: id }} empty="It has called no tool." />
      </Section>
    </div>
  );
}

function Offered({ id, slug }: { id: string; slug: string }) {
  const list = usePaged(
    ["tools", id],
    (paging, signal) =>
      api.GET("/v1/tools", { params: { query: { ...paging, agent: id } }, signal }),
    { on: ["server", "fleet"] },
  );
  return (
    <Section title="Tools that its card gives it">
      <Table
        label="Tools"
        list={list}
        columns={[
          { title: "Tool", cell: ({ name }) => name },
          {
            title: "Description",
            width: 36,
            isMinor: true,
            cell: ({ definition }) => <span className="muted">{descriptionOf(definition)}</span>,
          },
        ]}
        keyOf={({ name }) => name}
        empty={
          <EmptyState
            icon={Wrench}
            title="It has no tools"
            command={`fleetbook allow ${slug} SERVER.TOOL`}
          >
            <p>An agent gets only the tools that its card lists.</p>
          </EmptyState>
        }
      />
    </Section>
  );
}
