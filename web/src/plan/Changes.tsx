import { CircleCheck, FolderOpen, GitCompareArrows } from "lucide-react";
import { useRef, useState } from "react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { useFleetStatus } from "../roster/useFleetStatus";
import { Filters } from "../search/Filters";
import { PeriodFilter, useSince } from "../search/PeriodFilter";
import { useMay } from "../session/roles";
import { FormAction } from "../ui/Action";
import { EmptyState } from "../ui/EmptyState";
import { formatCountOf } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { folderName, readFolder } from "./folder";
import { PlanReport, summarise } from "./PlanReport";
import { useScan } from "./useScan";

type FleetStatus = Schemas["FleetStatus"];

/** A plan of the server's own folder, or of one that is picked here. */
export function Changes() {
  const mayApply = useMay()("administer");
  const fleet = useFleetStatus();
  const since = useSince();
  const picker = useRef<HTMLInputElement>(null);
  const [applied, setApplied] = useState<FleetStatus>();
  const scan = useScan({ since }, async (picked: File[] | undefined, signal) => {
    const files = picked && (await readFolder(picked));
    return unwrap(api.POST("/v1/plan", { body: { files, since }, signal }));
  });
  const picked = scan.request?.input;

  function start(files?: File[]) {
    setApplied(undefined);
    scan.start(files);
  }

  function showApplied(status: FleetStatus) {
    scan.clear();
    setApplied(status);
  }

  return (
    <>
      <Filters names={["period"]}>
        {fleet?.folder && (
          <button className="button primary" aria-disabled={scan.isRunning} onClick={() => start()}>
            Plan the server’s folder
          </button>
        )}
        <button
          className="button"
          aria-disabled={scan.isRunning}
          onClick={() => !scan.isRunning && picker.current?.click()}
        >
          <FolderOpen /> Plan another folder
        </button>
        <PeriodFilter />
      </Filters>
      <input
        ref={picker}
        type="file"
        hidden
        {...{ webkitdirectory: "" }}
        onChange={({ target }) => {
          start([...(target.files ?? [])]);
          // Otherwise the same folder, once edited, could not be picked again.
          target.value = "";
        }}
      />
      {scan.request ? (
        <Loaded from={scan}>
          {(plan) => (
            <PlanReport
              plan={plan}
              folder={picked ? folderName(picked) : (fleet?.folder ?? "")}
              action={!picked && mayApply && <Apply plan={plan} onDone={showApplied} />}
            />
          )}
        </Loaded>
      ) : applied ? (
        <Applied {...applied} />
      ) : (
        <EmptyState icon={GitCompareArrows} title="No plan yet" command="fleetbook plan FLEET_DIR">
          <p>
            A plan shows who would gain or lose what, and judges the period’s recorded acts again.
            It changes nothing.
          </p>
          {fleet?.folder && fleet.reloads && (
            <p>
              This server applies edits as they are saved. Plan a copy of its folder, or start it
              with <code>--no-reload</code>.
            </p>
          )}
        </EmptyState>
      )}
    </>
  );
}

function Apply({ plan, onDone }: { plan: Schemas["Plan"]; onDone: (it: FleetStatus) => void }) {
  return (
    <FormAction
      label="Apply"
      title="Apply the server’s folder"
      verb="Apply"
      run={() => unwrap(api.POST("/v1/fleet/apply"))}
      onDone={onDone}
    >
      <p>
        <strong>{summarise(plan)}</strong> The folder is read again, so any edit since this plan
        goes live too.
      </p>
    </FormAction>
  );
}

function Applied({ revision, errors }: FleetStatus) {
  return (
    <div role="status">
      <EmptyState icon={CircleCheck} title="The folder is applied">
        <p>
          {revision != null && `Revision ${revision} is in force. `}
          {errors > 0 &&
            `The files have ${formatCountOf(errors, "error")}, and those stay as they were.`}
        </p>
      </EmptyState>
    </div>
  );
}
