import { FileDiff, Pause, Play } from "lucide-react";

import { api, unwrap } from "../api/client";
import { Action, FormAction } from "../ui/Action";
import { useParameter } from "../ui/address";
import { Field } from "../ui/Field";
import { Link } from "../ui/Link";
import { isActive, type Mission, standingOf } from "./missions";

export function MissionActions({ mission }: { mission: Mission }) {
  const { id, state, budget } = mission;
  const params = { path: { id } };
  const isOnDiff = useParameter("view") === "diff";
  const isHalted = ["paused", "blocked"].includes(standingOf(mission));
  const ending = state === "validated" ? "Reject the diff" : "Cancel mission";
  if (state === "applied" || state === "cancelled") return null;

  return (
    <>
      <FormAction
        label={ending}
        look="danger"
        title={ending}
        verb={ending}
        run={() => unwrap(api.POST("/v1/missions/{id}/cancel", { params }))}
      >
        <p>The mission ends, and nothing of it reaches the project.</p>
      </FormAction>
      {isActive(mission) && !isHalted && (
        <Action
          label="Pause"
          icon={Pause}
          run={() => unwrap(api.POST("/v1/missions/{id}/pause", { params }))}
        />
      )}
      {isHalted && (
        <FormAction
          label="Resume"
          icon={Play}
          look="primary"
          title="Resume the mission"
          verb="Resume"
          run={(values) => {
            const body = {
              budget_usd: values.number("usd"),
              budget_tokens: values.number("tokens"),
            };
            return unwrap(api.POST("/v1/missions/{id}/resume", { params, body }));
          }}
        >
          <p>Each blocked task begins afresh. The budget includes what is spent.</p>
          <div className="form-pair">
            <Field
              label="Dollars"
              name="usd"
              type="number"
              min={0}
              step="any"
              defaultValue={budget.usd}
            />
            <Field
              label="Tokens"
              name="tokens"
              type="number"
              min={0}
              defaultValue={budget.tokens}
            />
          </div>
        </FormAction>
      )}
      {state === "validated" && !isOnDiff && (
        <Link className="button primary" change={{ view: "diff", task: "" }}>
          <FileDiff /> Read the diff
        </Link>
      )}
    </>
  );
}
