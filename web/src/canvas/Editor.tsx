import "./Editor.css";

import { useState } from "react";

import { errorMessage } from "../api/client";
import type { Flow, FlowProblem } from "../api/types";
import { Notice } from "../ui/Notice";
import { useUnsavedWork } from "../ui/unsavedWork";
import { TestChat } from "./chat/TestChat";
import { latestRuns } from "./chat/turns";
import { useTestChat } from "./chat/useTestChat";
import { asFields, asText, NEW_FLOW, stepsOf } from "./document/flow";
import { Graph } from "./graph/Graph";
import { useView } from "./graph/useView";
import { ImportDialog } from "./ImportDialog";
import type { Import } from "./importing";
import { ImportRemarks } from "./ImportRemarks";
import { Inspector, type Tab } from "./Inspector";
import { Palette } from "./Palette";
import { Settings } from "./settings/Settings";
import { StorageNotice } from "./StorageNotice";
import { Toolbar } from "./Toolbar";
import { useCheck } from "./useCheck";
import { useDraft } from "./useDraft";
import { useShortcuts } from "./useShortcuts";
import { useStorage } from "./useStorage";
import { Versions } from "./versions/Versions";
import { type Workbench, WorkbenchContext } from "./workbench";

interface Props {
  /** Absent for a new flow. */
  opened: Flow | undefined;
  isOperator: boolean;
}

/** Holds the state of one flow on the canvas, and lays out the parts that show it. */
export function Editor({ opened, isOperator }: Props) {
  const isEditable = isOperator && !opened?.path;
  const draft = useDraft(opened ? asFields(opened.flow) : NEW_FLOW);
  const { flow, edit } = draft;
  const storage = useStorage(opened, draft);
  const check = useCheck(flow, isEditable);
  const chat = useTestChat(storage.save);
  const view = useView();
  const [selection, setSelection] = useState<string[]>([]);
  const [tab, setTab] = useState<Tab>("Settings");
  const [remarks, setRemarks] = useState<FlowProblem[]>([]);
  const [isImporting, setIsImporting] = useState(isEditable && location.search === "?import");
  useUnsavedWork(storage.isUnsaved);
  useShortcuts(isEditable, { save: storage.save, undo: draft.undo, redo: draft.redo });

  const steps = stepsOf(flow);
  const workbench: Workbench = {
    flow,
    edit,
    isEditable,
    problems: [...remarks, ...((check.data ?? opened)?.problems ?? [])],
    variables: new Map(Object.entries(check.data?.variables ?? {})),
    selected: selection.filter((id) => steps.has(id)),
    select(ids) {
      setSelection(ids);
      if (ids.length > 0) setTab("Settings");
    },
  };

  function showFlowSettings() {
    setSelection([]);
    setTab("Settings");
  }

  function adopt(imported: Import) {
    edit(() => imported.flow);
    setRemarks(imported.remarks);
    setIsImporting(false);
    showFlowSettings();
    view.fit(imported.flow);
  }

  const name = asText(flow.name) || (storage.stored?.name ?? "New flow");
  return (
    <WorkbenchContext value={workbench}>
      <title>{`${name} · Fleetbook`}</title>
      <main className="editor">
        <Toolbar
          name={name}
          draft={draft}
          storage={storage}
          onShowFlow={showFlowSettings}
          onImport={() => setIsImporting(true)}
          onPublished={() => setTab("Versions")}
        />
        {isEditable && <Palette />}
        <div className="editor-stage">
          <Graph runs={latestRuns(chat.turns)} />
          <div className="editor-notices nokey">
            <StorageNotice storage={storage} />
            <ImportRemarks count={remarks.length} onDismiss={() => setRemarks([])} />
            {check.error && (
              <Notice>The flow could not be checked. {errorMessage(check.error)}</Notice>
            )}
          </div>
        </div>
        <Inspector
          tab={tab}
          onTab={setTab}
          panels={{
            Settings: <Settings stored={storage.stored} />,
            Test: isOperator && <TestChat chat={chat} />,
            Versions: <Versions storage={storage} />,
          }}
        />
        {isImporting && (
          <div className="nokey">
            <ImportDialog onImport={adopt} onClose={() => setIsImporting(false)} />
          </div>
        )}
      </main>
    </WorkbenchContext>
  );
}
