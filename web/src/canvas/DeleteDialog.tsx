import { api, unwrap } from "../api/client";
import type { Flow } from "../api/types";
import { FormDialog } from "../ui/Action";
import { abandonWorkFor } from "../ui/unsavedWork";
import { about } from "./useStorage";

export function DeleteDialog({ stored, onClose }: { stored: Flow; onClose: () => void }) {
  return (
    <FormDialog
      title={`Delete ${stored.name}?`}
      verb="Delete"
      isDangerous
      run={() => unwrap(api.DELETE("/v1/flows/{id}", about(stored)))}
      onDone={() => abandonWorkFor("/flows")}
      onClose={onClose}
    >
      <p>
        Its draft and all its versions go, and calls to <code>{stored.slug}</code> will fail. This
        cannot be undone.
      </p>
    </FormDialog>
  );
}
