import "./Toolbar.css";

import { CircleAlert, Download, Redo2, Settings2, Undo2, Upload } from "lucide-react";

import { FlowStanding } from "../flows/FlowStanding";
import { formatCountOf } from "../ui/format";
import { asText, unlessEmpty, withField } from "./document/flow";
import { IconButton } from "./IconButton";
import { severityOf } from "./Problems";
import type { Draft } from "./useDraft";
import type { Storage } from "./useStorage";
import { useWorkbench } from "./workbench";

interface Props {
  name: string;
  draft: Draft;
  storage: Storage;
  onShowFlow: () => void;
  onImport: () => void;
  onPublished: () => void;
}

export function Toolbar({ name, draft, storage, onShowFlow, onImport, onPublished }: Props) {
  const { flow, edit, isEditable, problems } = useWorkbench();
  const { stored, isUnsaved, isBusy } = storage;
  const saveState = isUnsaved ? "Unsaved changes" : stored && "Saved";

  async function download() {
    const saved = await storage.save();
    if (!saved) return;
    const link = document.createElement("a");
    link.href = `/v1/flows/${saved.id}/file`;
    link.download = `${saved.slug}.yaml`;
    link.click();
  }

  async function publish() {
    if (!isBusy && (await storage.publish())) onPublished();
  }

  return (
    <div className="toolbar nokey">
      <div className="toolbar-title">
        <h1 className={isEditable ? "visually-hidden" : "truncate"}>{name}</h1>
        {isEditable && (
          <input
            aria-label="Flow name"
            placeholder="Name this flow"
            autoComplete="off"
            autoFocus={!stored}
            value={asText(flow.name)}
            onChange={({ target }) =>
              edit((flow) => withField(flow, "name", unlessEmpty(target.value)), "name")
            }
          />
        )}
        {stored && <FlowStanding flow={stored} />}
        <span className="muted truncate" role="status" aria-label="Draft">
          {isEditable ? saveState : "Read-only"}
        </span>
      </div>
      {problems.length > 0 && (
        <button className="button quiet" data-severity={severityOf(problems)} onClick={onShowFlow}>
          <CircleAlert /> {formatCountOf(problems.length, "problem")}
        </button>
      )}
      <div className="toolbar-icons">
        {isEditable && (
          <>
            <IconButton icon={Undo2} label="Undo" disabled={!draft.canUndo} onClick={draft.undo} />
            <IconButton icon={Redo2} label="Redo" disabled={!draft.canRedo} onClick={draft.redo} />
            <IconButton icon={Upload} label="Import a file" onClick={onImport} />
          </>
        )}
        <IconButton
          icon={Download}
          label={isUnsaved ? "Save and download as YAML" : "Download as YAML"}
          disabled={!stored}
          onClick={() => void download()}
        />
        <IconButton icon={Settings2} label="Flow settings" onClick={onShowFlow} />
      </div>
      {isEditable && (
        <>
          <button className="button" aria-disabled={isBusy} onClick={() => void storage.save()}>
            Save
          </button>
          <button className="button primary" aria-disabled={isBusy} onClick={() => void publish()}>
            Publish
          </button>
        </>
      )}
    </div>
  );
}
