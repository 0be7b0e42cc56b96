import { api, unwrap } from "../api/client";
import { When } from "../live/Age";
import { AgentLink } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { useMay } from "../session/roles";
import { FormAction } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { Section } from "../ui/Section";
import { Table } from "../ui/Table";
import { type Mission, MISSION_UPDATES } from "./missions";

/** What this mission's agents proposed to remember, and what later missions will be told. */
export function Memory({ mission: { proposals, memory_scope: scope } }: { mission: Mission }) {
  const mayForget = useMay()("administer");
  const kept = usePaged(
    ["memory", scope],
    (paging, signal) => api.GET("/v1/memory", { params: { query: { ...paging, scope } }, signal }),
    MISSION_UPDATES,
  );

  return (
    <div className="stack">
      <Section title="Proposed in this mission">
        <Table
          label="Proposals"
          list={{ items: proposals.map((it, index) => ({ ...it, index })), error: null }}
          columns={[
            { title: "Proposal", cell: ({ text }) => <p className="prose">{text}</p> },
            { title: "By", cell: ({ by }) => <AgentLink id={by} />, width: 11, isMinor: true },
            {
              title: "Decision",
              cell: ({ is_kept }) => (
                <Badge word={is_kept == null ? "pending" : is_kept ? "kept" : "dropped"} />
              ),
              width: 6.5,
              isAtEnd: true,
            },
          ]}
          keyOf={({ index }) => index}
          empty="No agent has proposed anything."
        />
      </Section>
      <Section title={`Remembered for ${scope}`}>
        <Table
          label="Memory"
          list={kept}
          columns={[
            { title: "Entry", cell: ({ text }) => <p className="prose">{text}</p> },
            { title: "Written", cell: ({ at }) => <When at={at} />, width: 6, isMinor: true },
            mayForget && {
              title: "Action",
              cell: (entry) => <Forget {...entry} />,
              width: 6.5,
              isAtEnd: true,
            },
          ]}
          keyOf={({ number }) => number}
          empty="Nothing is remembered yet."
        />
      </Section>
    </div>
  );
}

function Forget({ number, text }: { number: number; text: string }) {
  const run = () => unwrap(api.DELETE("/v1/memory/{number}", { params: { path: { number } } }));
  return (
    <FormAction label="Forget" look="danger" title="Forget this entry" verb="Forget" run={run}>
      <p className="prose">{text}</p>
    </FormAction>
  );
}
