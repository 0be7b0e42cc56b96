import { ShieldAlert } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { AgentDetail } from "../api/types";
import { radiusAddress, suspectFrom } from "../switches/switches";
import { FormAction } from "../ui/Action";
import { navigate } from "../ui/address";
import { Field } from "../ui/Field";
import { timeFrom, timeInput, useHourAgo, useTimeParameter } from "./time";

/** Stops an agent as of a time, and goes on to what it has touched since. */
export function Contain({ agent: { id, uuid, name } }: { agent: AgentDetail }) {
  return (
    <FormAction
      label="Contain"
      icon={ShieldAlert}
      look="danger"
      title={`Contain ${name}`}
      verb="Contain"
      run={(values) => {
        const [since, reason] = [timeFrom(values, "since"), values.optional("reason")];
        const body = { scope: "agent", target: uuid, since, reason } as const;
        return unwrap(api.POST("/v1/switches", { body }));
      }}
      onDone={(stop) => navigate(radiusAddress(id, suspectFrom(stop)))}
    >
      <p>
        It is frozen, its streams are cut, and the grants below it are revoked. You then see all
        that it has touched.
      </p>
      <SinceField />
      <Field label="Reason" name="reason" placeholder="Optional" />
    </FormAction>
  );
}

function SinceField() {
  const hourAgo = useHourAgo();
  const since = useTimeParameter("since") ?? hourAgo;
  return (
    <Field label="Since" name="since" hint="When it may have gone wrong" {...timeInput(since)} />
  );
}
