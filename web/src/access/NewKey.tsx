import { Plus } from "lucide-react";

import { api, unwrap } from "../api/client";
import { useOwnTeams } from "../session/roles";
import { FormAction } from "../ui/Action";
import { type Choices, Field, SelectField } from "../ui/Field";
import { Secret } from "../ui/Secret";
import { KEY_LIFETIMES } from "./lifetimes";
import { TeamsField, teamsFrom } from "./TeamField";

export const ROLES = {
  viewer: "Viewer: reads everything",
  approver: "Approver: decides approvals",
  caller: "Caller: calls any agent",
  agent: "Agent: acts as one agent",
  shared: "Shared: reports for agents with no card",
  operator: "Operator: does everything",
};

export function NewKey() {
  const roles: Choices<keyof typeof ROLES> = { ...ROLES };
  // An agent with no card has no team.
  if (useOwnTeams()) delete roles.shared;

  return (
    <FormAction
      label="New key"
      icon={Plus}
      look="primary"
      title="New key"
      verb="Create"
      run={(values) => {
        const body = {
          name: values.text("name"),
          role: values.choice("role", roles),
          teams: teamsFrom(values),
          ttl_seconds: values.number("lifetime"),
        };
        return unwrap(api.POST("/v1/keys", { body }));
      }}
      outcome={({ secret }) => <Secret secret={secret} />}
    >
      <Field label="Name" name="name" hint="The audit log knows it by this" required />
      <SelectField label="Role" name="role" choices={roles} />
      <TeamsField />
      <SelectField label="Lasts" name="lifetime" choices={KEY_LIFETIMES} defaultValue="" />
    </FormAction>
  );
}
