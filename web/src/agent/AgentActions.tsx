import { Archive, KeyRound, Power, Snowflake } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { AgentDetail } from "../api/types";
import { Contain } from "../containment/Contain";
import { useSwitchRights } from "../session/roles";
import { useSwitches } from "../switches/switches";
import { Action, FormAction } from "../ui/Action";
import { Field, SelectField } from "../ui/Field";
import { Link } from "../ui/Link";
import { Secret } from "../ui/Secret";

const OVERLAPS = { "0": "At once", "3600": "In an hour", "86400": "In a day" };
const CHRONOS_VARIABLES = ["MCP_GATEWAY_TOKEN", "CALLBACK_TOKEN"];

/** What an operator can do to an agent. */
export function AgentActions({ agent }: { agent: AgentDetail }) {
  const { id, uuid, name, standing } = agent;
  const params = { path: { id } };
  const setEnabled = (enabled: boolean) =>
    unwrap(
      api.PUT("/v1/agents/{id}/standing", { params: { path: { id: uuid } }, body: { enabled } }),
    );

  return (
    <>
      {!agent.canvas && <RotateKey agent={agent} />}
      {standing === "disabled" ? (
        <Action label="Enable" icon={Power} run={() => setEnabled(true)} />
      ) : (
        <FormAction
          label="Disable"
          icon={Power}
          title={`Disable ${name}`}
          verb="Disable"
          isDangerous
          run={() => setEnabled(false)}
        >
          <p>The gate denies all that it does, and it cannot be called, until it is enabled.</p>
        </FormAction>
      )}
      <Freeze agent={agent} />
      <Contain agent={agent} />
      {!agent.archived_at && (
        <FormAction
          label="Archive"
          icon={Archive}
          title={`Archive ${name}`}
          verb="Archive"
          run={() => unwrap(api.POST("/v1/agents/{id}/archive", { params }))}
        >
          <p>It leaves the lists until its next write. Its history and its claims stay.</p>
        </FormAction>
      )}
    </>
  );
}

function RotateKey({ agent: { uuid: id, name, card } }: { agent: AgentDetail }) {
  const variables = card?.runtime?.dialect === "chronos" ? CHRONOS_VARIABLES : undefined;
  return (
    <FormAction
      label="Rotate key"
      icon={KeyRound}
      title={`Give ${name} a new key`}
      verb="Rotate"
      run={(values) => {
        const body = { overlap_seconds: values.number("overlap") };
        return unwrap(api.POST("/v1/agents/{id}/key/rotation", { params: { path: { id } }, body }));
      }}
      outcome={({ secret }) => <Secret secret={secret} variables={variables} />}
    >
      <SelectField label="Its old keys end" name="overlap" choices={OVERLAPS} />
    </FormAction>
  );
}

function Freeze({ agent: { id, uuid, name, standing } }: { agent: AgentDetail }) {
  const own = { scope: "agent", target: id } as const;
  const { mayLift } = useSwitchRights();
  const stop = useSwitches().items?.find((it) => it.scope === "agent" && it.target === id);

  if (stop && mayLift(stop)) {
    return (
      <Action
        label="Resume"
        icon={Snowflake}
        run={() => unwrap(api.POST("/v1/switches/resume", { body: own }))}
      />
    );
  }
  if (standing === "frozen") {
    return (
      <Link className="button" to="/switches">
        <Snowflake /> See what stops it
      </Link>
    );
  }
  return (
    <FormAction
      label="Freeze"
      icon={Snowflake}
      look="danger"
      title={`Freeze ${name}`}
      verb="Freeze"
      run={(values) => {
        const body = { ...own, target: uuid, reason: values.optional("reason") };
        return unwrap(api.POST("/v1/switches", { body }));
      }}
    >
      <p>It stops at once, with its instances and sub-agents, and its open calls end.</p>
      <Field label="Reason" name="reason" placeholder="Optional" />
    </FormAction>
  );
}
