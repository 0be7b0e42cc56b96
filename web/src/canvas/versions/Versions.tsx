import "./Versions.css";

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, errorMessage, unwrap } from "../../api/client";
import { everyItem } from "../../api/paging";
import type { Flow } from "../../api/types";
import { Age } from "../../live/Age";
import { formatTime } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { asFields } from "../document/flow";
import { useView } from "../graph/useView";
import type { Storage } from "../useStorage";
import { useWorkbench } from "../workbench";
import { HowToCall } from "./HowToCall";

export function Versions({ storage: { stored, rollBack } }: { storage: Storage }) {
  if (!stored?.is_published) {
    return (
      <div className="inspector-section">
        <h2>Not published yet</h2>
        <p className="muted">
          Callers get a flow once it is published. Until then, only the test chat runs it.
        </p>
      </div>
    );
  }
  return (
    <>
      <HowToCall stored={stored} />
      {!stored.path && <VersionList stored={stored} onRollBack={rollBack} />}
    </>
  );
}

function VersionList({
  stored,
  onRollBack,
}: {
  stored: Flow;
  onRollBack: (version: number) => void;
}) {
  const { edit, isEditable } = useWorkbench();
  const view = useView();
  const { id } = stored;
  const versions = useQuery({
    queryKey: ["flow-versions", id, stored.version],
    queryFn: ({ signal }) =>
      everyItem(
        ({ params }) =>
          unwrap(
            api.GET("/v1/flows/{id}/versions", { params: { ...params, path: { id } }, signal }),
          ),
        signal,
      ),
    placeholderData: keepPreviousData,
  });
  const opening = useMutation({
    mutationFn: (number: number) =>
      unwrap(api.GET("/v1/flows/{id}/versions/{number}", { params: { path: { id, number } } })),
    onSuccess({ flow }) {
      edit(() => asFields(flow));
      view.fit(asFields(flow));
    },
  });
  const error = versions.error ?? opening.error;

  return (
    <div className="inspector-section">
      <h2>Versions</h2>
      {error && <Notice>{errorMessage(error)}</Notice>}
      <ol className="versions" aria-label="Versions">
        {versions.data?.map(({ number, at, by }) => (
          <li key={number}>
            <div>
              <strong>Version {number}</strong>
              <p className="muted truncate" title={formatTime(at)}>
                <Age of={at} /> by {by}
              </p>
            </div>
            {isEditable && (
              <button
                className="button quiet"
                title="Put it on the canvas. Undo brings your draft back."
                onClick={() => opening.mutate(number)}
              >
                Open
              </button>
            )}
            {number === stored.version ? (
              <span className="chip accented">Live</span>
            ) : (
              isEditable && (
                <button
                  className="button"
                  title="Give callers this version. The draft stays."
                  onClick={() => onRollBack(number)}
                >
                  Roll back
                </button>
              )
            )}
          </li>
        ))}
      </ol>
    </div>
  );
}
