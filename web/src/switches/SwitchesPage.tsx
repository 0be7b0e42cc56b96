import { OctagonPause } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { useMay, useSwitchRights } from "../session/roles";
import { Action, FormAction } from "../ui/Action";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Field, SelectField } from "../ui/Field";
import { Link } from "../ui/Link";
import { Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { useViews } from "../ui/Tabs";
import { useShown } from "../ui/useShown";
import { Worded } from "../ui/Worded";
import { Breakers } from "./Breakers";
import { describeTarget, isTripped, radiusAddress, suspectFrom, useSwitches } from "./switches";

const SCOPES = {
  agent: "One agent",
  subtree: "An agent and all below it",
  team: "Every agent of a team",
  type: "Every agent of a type",
  unit: "Every agent of a business unit",
  resource: "Every act that changes a resource",
};

export default function SwitchesPage() {
  const may = useMay();
  const { view, tabs } = useViews("Switches", may("readFleet") && "Breakers");
  return (
    <Page
      title="Stop switches"
      about="A stopped agent cannot send, call, be called or use tools. Its process keeps running."
      actions={may("manage") && <Stops />}
    >
      {tabs}
      {view === "Switches" ? <Switches /> : <Breakers />}
    </Page>
  );
}

function Switches() {
  const mayStop = useMay()("manage");
  const { items, error } = useSwitches();
  return (
    <Table
      label="Stop switches"
      list={useShown(items, error)}
      columns={[
        { title: "Stops", cell: describeTarget },
        { title: "Reason", cell: (it) => <Reason {...it} /> },
        { title: "By", cell: ({ by }) => by, width: 9, isMinor: true },
        { title: "Since", cell: ({ at }) => <When at={at} />, width: 6, isMinor: true },
        mayStop && {
          title: "Action",
          cell: (it) => <Resume {...it} />,
          width: 6.5,
          isAtEnd: true,
        },
      ]}
      keyOf={({ scope, target = "" }) => `${scope} ${target}`}
      empty={
        <EmptyState
          icon={OctagonPause}
          title="Nothing is stopped"
          command="fleetbook freeze AGENT --reason 'Prices are wrong'"
        >
          <p>A switch holds across restarts, until an operator lifts it.</p>
        </EmptyState>
      }
    />
  );
}

function Reason(stop: Schemas["Switch"]) {
  const { scope, target = "", since, reason } = stop;
  const sort = since ? "contained" : isTripped(stop) && "tripped";
  return (
    <p className="prose">
      {sort && (
        <>
          <Badge word={sort} tone="bad" />{" "}
        </>
      )}
      <Worded message={reason ?? ""} />
      {sort && scope === "agent" && (
        <>
          {" "}
          <Link to={radiusAddress(target, suspectFrom(stop))}>Blast radius</Link>
        </>
      )}
    </p>
  );
}

function Resume(stop: Schemas["Switch"]) {
  const { scope, target } = stop;
  if (!useSwitchRights().mayLift(stop)) {
    return (
      <span className="muted" title="Only an operator of the whole fleet can lift it">
        Fleet only
      </span>
    );
  }
  const body = { scope, target };
  return <Action label="Resume" run={() => unwrap(api.POST("/v1/switches/resume", { body }))} />;
}

function Stops() {
  const { maySet } = useSwitchRights();
  const scopes = Object.fromEntries(Object.entries(SCOPES).filter(([scope]) => maySet(scope)));
  const set = (body: Schemas["SwitchRequest"]) => unwrap(api.POST("/v1/switches", { body }));
  return (
    <>
      <FormAction
        label="Set a switch"
        title="Set a stop switch"
        verb="Stop"
        isDangerous
        run={(values) =>
          set({
            scope: values.choice("scope", SCOPES),
            target: values.text("target"),
            reason: values.optional("reason"),
          })
        }
      >
        <SelectField label="What to stop" name="scope" choices={scopes} />
        <Field label="Its id or name" name="target" required />
        <Field label="Reason" name="reason" placeholder="Optional" />
      </FormAction>
      {maySet("fleet") && (
        <FormAction
          label="Stop the fleet"
          icon={OctagonPause}
          look="danger"
          title="Stop the whole fleet"
          verb="Stop every agent"
          run={(values) =>
            set({
              scope: "fleet",
              confirm: values.text("confirm"),
              reason: values.optional("reason"),
            })
          }
        >
          <p>Every agent but the monitors is frozen at once, and open calls end.</p>
          <Field label="Reason" name="reason" placeholder="Optional" />
          <Field label="Type “stop the fleet”" name="confirm" required />
        </FormAction>
      )}
    </>
  );
}
