import { OctagonPause } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { useMay } from "../session/roles";
import { Action, FormAction } from "../ui/Action";
import { EmptyState } from "../ui/EmptyState";
import { Field, SelectField } from "../ui/Field";
import { Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { describeTarget, useSwitches } from "./switches";

const SCOPES = {
  agent: "One agent",
  subtree: "An agent and all below it",
  type: "Every agent of a type",
  unit: "Every agent of a business unit",
  resource: "Every act that changes a resource",
};

export default function SwitchesPage() {
  const mayStop = useMay()("administer");
  const { items, error } = useSwitches();

  return (
    <Page
      title="Stop switches"
      about="A stopped agent cannot send, call, be called or use tools. Its process keeps running."
      actions={mayStop && <Stops />}
    >
      <Table
        label="Stop switches"
        list={useShown(items, error)}
        columns={[
          { title: "Stops", cell: describeTarget },
          { title: "Reason", cell: ({ reason }) => reason },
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
    </Page>
  );
}

function Resume({ scope, target }: Schemas["SwitchKey"]) {
  const body = { scope, target };
  return <Action label="Resume" run={() => unwrap(api.POST("/v1/switches/resume", { body }))} />;
}

function Stops() {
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
        <SelectField label="What to stop" name="scope" choices={SCOPES} />
        <Field label="Its id or name" name="target" required />
        <Field label="Reason" name="reason" placeholder="Optional" />
      </FormAction>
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
    </>
  );
}
