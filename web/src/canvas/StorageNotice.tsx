import { X } from "lucide-react";

import { ApiError, errorMessage } from "../api/client";
import type { Storage } from "./useStorage";
import { Worded } from "../ui/Worded";

/** Why the last save, publication or rollback failed, and the ways out of a conflict. */
export function StorageNotice({ storage }: { storage: Storage }) {
  const { error } = storage;
  if (!error) return null;
  const isConflict = error instanceof ApiError && error.code === "flow_changed";

  return (
    <div className="notice stage-notice" role="alert">
      <p>
        {isConflict ? (
          "Someone else has saved this flow since you opened it. Your changes are still here."
        ) : (
          <Worded message={errorMessage(error)} />
        )}
      </p>
      {isConflict && (
        <>
          <button className="button" onClick={storage.reload}>
            Load theirs
          </button>
          <button className="button" onClick={storage.overwrite}>
            Save mine over it
          </button>
        </>
      )}
      <button className="icon-button" aria-label="Dismiss" onClick={storage.dismissError}>
        <X />
      </button>
    </div>
  );
}
