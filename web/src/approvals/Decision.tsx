import { Check, X } from "lucide-react";
import { useState } from "react";

import { api, errorMessage, unwrap } from "../api/client";
import { navigate } from "../ui/address";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";

/** It is no form, so that Enter in the reason decides nothing. */
export function Decision({ id }: { id: number }) {
  const [reason, setReason] = useState("");
  const decide = useAction(async (approve: boolean) => {
    const body = { approve, reason: reason.trim() || undefined };
    const reply = api.POST("/v1/approvals/{id}/decision", { params: { path: { id } }, body });
    // The gate may deny it after all, or another may have decided first. Either way it leaves the
    // queue, which must not pass for this decision having held.
    const { data, response } = await reply;
    if (data?.state === "denied" || response.status === 409) navigate(`/approvals?approval=${id}`);
    return unwrap(reply);
  });

  return (
    <footer>
      <input
        className="field"
        aria-label="Reason"
        placeholder="Reason, which the agent is told (optional)"
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <button
        className="button danger"
        aria-disabled={decide.isPending}
        onClick={() => decide.start(false)}
      >
        <X /> Refuse
      </button>
      <button
        className="button primary"
        aria-disabled={decide.isPending}
        onClick={() => decide.start(true)}
      >
        <Check /> Approve
      </button>
      {decide.error && <Notice>{errorMessage(decide.error)}</Notice>}
    </footer>
  );
}
