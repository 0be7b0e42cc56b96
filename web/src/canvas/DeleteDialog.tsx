import { useMutation } from "@tanstack/react-query";

import { api, errorMessage, unwrap } from "../api/client";
import type { Flow } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";
import { abandonWorkFor } from "../ui/unsavedWork";
import { about } from "./useStorage";

export function DeleteDialog({ stored, onClose }: { stored: Flow; onClose: () => void }) {
  const deletion = useMutation({
    mutationFn: () => unwrap(api.DELETE("/v1/flows/{id}", about(stored))),
    onSuccess: () => abandonWorkFor("/flows"),
  });

  return (
    <Dialog
      title={`Delete ${stored.name}?`}
      onClose={onClose}
      actions={
        <button
          className="button danger"
          aria-disabled={deletion.isPending}
          onClick={() => !deletion.isPending && deletion.mutate()}
        >
          Delete
        </button>
      }
    >
      <p>
        Its draft and all its versions go, and calls to <code>{stored.slug}</code> will fail. This
        cannot be undone.
      </p>
      {deletion.error && <Notice>{errorMessage(deletion.error)}</Notice>}
    </Dialog>
  );
}
