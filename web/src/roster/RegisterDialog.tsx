import { useState } from "react";

import { authFrom, CredentialField } from "../access/CredentialField";
import { TeamField } from "../access/TeamField";
import { api, Failure, unwrap, unwrapIfFound } from "../api/client";
import type { AgentDetail } from "../api/types";
import { FormDialog } from "../ui/Action";
import { itemPath } from "../ui/address";
import { Field, type FormValues, SelectField } from "../ui/Field";
import { formatElapsed } from "../ui/format";
import { Link } from "../ui/Link";

const PROTOCOLS = { chat: "HTTP: OpenAI-compatible chat completions", a2a: "A2A" };

const ADDRESSES = {
  chat: { hint: "Where it takes chat completions", placeholder: "http://host/v1/chat/completions" },
  a2a: { hint: "Its agent card, or the address that serves it", placeholder: "http://host:9999" },
};

/** Gives an agent a card and tests its endpoint. A second try mends the card of the first. */
export function RegisterDialog({ onClose }: { onClose: () => void }) {
  const [isA2a, setIsA2a] = useState(false);
  const [registeredId, setRegisteredId] = useState<string>();

  async function register(values: FormValues) {
    const agent = await (isA2a ? enlist : writeCard)(values, registeredId);
    setRegisteredId(agent.id);
    const path = { id: agent.id };
    const probe = await unwrap(api.POST("/v1/agents/{id}/probe", { params: { path } }));
    if (!probe.is_healthy) {
      throw new Failure(
        `${agent.name} is registered, but failed the test (${probe.error ?? "no answer"}). ` +
          "Start it or correct its address, and try again.",
      );
    }
    return { agent, probe };
  }

  return (
    <FormDialog
      title="Register an agent"
      verb={registeredId ? "Save and test again" : "Register and test"}
      run={register}
      onClose={onClose}
      outcome={({ agent, probe }) => (
        <p>
          <strong>{agent.name}</strong> answered in {formatElapsed(probe.latency_ms ?? 0)}.{" "}
          <Link to={itemPath("agents", agent.id)}>Open its page</Link> to try it and collect its
          key.
        </p>
      )}
    >
      <p className="muted">It begins with the least authority: no money, low risk and no tools.</p>
      <SelectField
        label="Protocol"
        name="protocol"
        choices={PROTOCOLS}
        onChange={(event) => setIsA2a(event.target.value === "a2a")}
      />
      <Field
        label="Address"
        name="url"
        type="url"
        required
        {...ADDRESSES[isA2a ? "a2a" : "chat"]}
      />
      <div className="form-pair">
        <Field
          label="Id"
          name="id"
          hint={isA2a ? "By default, from its card" : "It never changes"}
          required={!isA2a}
          readOnly={registeredId !== undefined}
        />
        <Field label="Name" name="name" placeholder="Optional" />
        <TeamField />
        <Field label="Manager" name="manager" placeholder="An agent’s id" />
      </div>
      <Field label="Owner" name="owner" placeholder="The person to ask about it" />
      <CredentialField />
    </FormDialog>
  );
}

function enlist(values: FormValues, registeredId: string | undefined): Promise<AgentDetail> {
  const body = {
    url: values.text("url"),
    id: registeredId ?? values.optional("id"),
    name: values.optional("name"),
    team: values.optional("team"),
    owner: values.optional("owner"),
    manager: values.optional("manager"),
    auth: authFrom(values),
    replace: registeredId !== undefined,
  };
  return unwrap(api.POST("/v1/imports/a2a", { body }));
}

async function writeCard(values: FormValues, registeredId: string | undefined) {
  const id = registeredId ?? values.text("id");
  const params = { path: { id } };
  // The API would replace a card that is there.
  if (!registeredId && (await unwrapIfFound(api.GET("/v1/agents/{id}", { params })))?.card_source) {
    throw new Failure(`The agent “${id}” has a card already. Choose another id.`);
  }
  const body = {
    id,
    name: values.optional("name"),
    team: values.optional("team"),
    owner: values.optional("owner"),
    org: { reportsTo: values.optional("manager") },
    endpoints: { chat: values.text("url") },
    runtime: { auth: authFrom(values) },
  };
  return unwrap(api.PUT("/v1/agents/{id}/card", { params, body }));
}
