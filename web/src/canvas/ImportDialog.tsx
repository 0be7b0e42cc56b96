import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { errorMessage } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";
import { asFields, asText } from "./document/flow";
import { type Import, importFile } from "./importing";
import { FieldFrame, GroupFrame } from "./settings/FieldFrame";
import { NamedRows } from "./settings/NamedRows";
import { StandInPicker } from "./settings/pickers";
import { useWorkbench } from "./workbench";

interface Props {
  onImport: (imported: Import) => void;
  onClose: () => void;
}

export function ImportDialog({ onImport, onClose }: Props) {
  const { flow } = useWorkbench();
  const [file, setFile] = useState<File>();
  const [standIns, setStandIns] = useState<unknown>();
  const importing = useMutation({
    mutationFn(file: File) {
      const pairs = Object.entries(asFields(standIns)).filter(([, ours]) => ours);
      return importFile(
        file,
        asText(flow.name),
        Object.fromEntries(pairs.map(([name, ours]) => [name, asText(ours)])),
      );
    },
    onSuccess: onImport,
  });

  return (
    <Dialog
      title="Import a flow"
      onClose={onClose}
      actions={
        <button className="button primary" aria-disabled={importing.isPending} form="import-form">
          Import
        </button>
      }
    >
      <p className="muted">
        It replaces what is on the canvas, and nothing is saved yet. Whatever Fleetbook lacks is
        named on its step.
      </p>
      <form
        id="import-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (file && !importing.isPending) importing.mutate(file);
        }}
      >
        <FieldFrame label="File" hint="From Chronos, Flowise or Fleetbook">
          {(control) => (
            <input
              {...control}
              type="file"
              className="file-field"
              accept=".json,.yaml,.yml"
              required
              onChange={(event) => setFile(event.target.files?.[0])}
            />
          )}
        </FieldFrame>
      </form>
      <GroupFrame label="Stand-ins" hint="For the file’s tools and nodes, by their names">
        <NamedRows noun="stand-in" blank="" value={standIns} onChange={setStandIns}>
          {(name, ours, onChange) => (
            <StandInPicker
              control={{
                "aria-label": `Stand-in for ${name}`,
                placeholder: "A tool, a URL or an agent",
              }}
              value={ours}
              onChange={onChange}
            />
          )}
        </NamedRows>
      </GroupFrame>
      {importing.error && <Notice>{errorMessage(importing.error)}</Notice>}
    </Dialog>
  );
}
