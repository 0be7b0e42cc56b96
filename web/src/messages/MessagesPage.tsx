import { Mail } from "lucide-react";

import { type Entry, gistOf, outcomeOf, useEntries } from "../audit/entries";
import { EntryPanel } from "../audit/EntryPanel";
import { When } from "../live/Age";
import { AgentLink, AgentLinks } from "../live/AgentLink";
import { AgentFilter } from "../search/AgentFilter";
import { FacetSelect } from "../search/FacetSelect";
import { Filters, useTyped } from "../search/Filters";
import { PeriodFilter, useSince } from "../search/PeriodFilter";
import { useChoice, useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { formatWord } from "../ui/format";
import { Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { Worded } from "../ui/Worded";

const OUTCOMES = ["delivered", "escalated", "denied", "refused", "duplicate"];

const COLUMNS: Column<Entry>[] = [
  { title: "Message", cell: ({ act, subject, kind }) => act?.names[0] ?? subject ?? kind },
  {
    title: "From",
    cell: ({ agent, actor }) => <AgentLink id={agent ?? actor} />,
    width: 9,
    isMinor: true,
  },
  { title: "Reached", cell: (it) => <Recipients {...it} />, width: 12, isMinor: true },
  { title: "Outcome", cell: (it) => <Badge word={outcomeOf(it)} />, width: 7.5 },
  {
    title: "Why",
    cell: (it) => (
      <span className="muted">
        <Worded message={it.route ? `Rule: ${it.route}` : gistOf(it)} />
      </span>
    ),
    isMinor: true,
  },
  { title: "When", cell: ({ at }) => <When at={at} />, width: 5.5, isAtEnd: true },
];

export default function MessagesPage() {
  const entry = useParameter("entry");
  const outcome = useChoice("outcome", OUTCOMES);
  const kind = outcome ? `message.${outcome}` : "message";
  const list = useEntries({ kind, agent: useTyped("agent"), since: useSince() });
  // The same family has entries for mail that left an inbox, which are not messages.
  const items = list.items?.filter((it) => OUTCOMES.includes(outcomeOf(it)));

  return (
    <Page title="Messages" panel={entry && <EntryPanel key={entry} id={entry} />}>
      <Filters names={["agent", "outcome", "period"]}>
        <AgentFilter />
        <FacetSelect facet="outcome" values={OUTCOMES} chosen={outcome} labelOf={formatWord} />
        <PeriodFilter />
      </Filters>
      <Table
        label="Messages"
        list={{ ...list, items }}
        columns={COLUMNS}
        keyOf={({ number }) => number}
        linkOf={({ number }) => ({ change: { entry: String(number) } })}
        current={entry}
        empty={
          <EmptyState
            icon={Mail}
            title="No messages"
            command="fleetbook send --as AGENT --to OTHER --subtype greeting"
          >
            <p>Each message is shown with its route, and the reason for it.</p>
          </EmptyState>
        }
      />
    </Page>
  );
}

function Recipients({ recipients, human }: Entry) {
  const ids = recipients ?? [];
  return (
    <>
      {human && (ids.length > 0 ? "A person, " : "A person")}
      <AgentLinks ids={ids.slice(0, 3)} />
      {ids.length > 3 && ` +${ids.length - 3}`}
    </>
  );
}
