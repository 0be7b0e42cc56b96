import { Ticket } from "lucide-react";

import { api, unwrap } from "../api/client";
import { FormAction } from "../ui/Action";
import { Copyable } from "../ui/Copyable";
import { Field, SelectField } from "../ui/Field";
import { SHORT_LIFETIMES } from "./lifetimes";

/** Makes a token that an agent trades for its own key, so that no person handles the key. */
export function NewEnrolment() {
  return (
    <FormAction
      label="Enrol an agent"
      icon={Ticket}
      title="Enrol an agent"
      verb="Make a token"
      run={(values) => {
        const body = { agent: values.text("agent"), ttl_seconds: values.number("lifetime") };
        return unwrap(api.POST("/v1/enrolments", { body }));
      }}
      outcome={({ secret }) => (
        <>
          <p>
            <strong>Copy this command now.</strong> It cannot be shown again. Run where the agent
            is, it prints the agent’s key, once.
          </p>
          <Copyable
            text={`fleetbook key enrol ${secret} --url ${location.origin}`}
            what="command"
          />
        </>
      )}
    >
      <p className="muted">The agent trades a one-time token for its own key.</p>
      <Field label="Agent" name="agent" hint="Its id" required />
      <SelectField label="The token lasts" name="lifetime" choices={SHORT_LIFETIMES} />
    </FormAction>
  );
}
