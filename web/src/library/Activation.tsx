import "./Activation.css";

import { useMutation, useQueryClient } from "@tanstack/react-query";

import { api, errorMessage, unwrap } from "../api/client";
import { Notice } from "../ui/Notice";
import { Link } from "../ui/Link";

interface Props {
  id: string;
  active: boolean;
  allowed: boolean;
}

/** Says whether a library agent is on the roster, and lets an operator change that. */
export function Activation({ id, active, allowed }: Props) {
  const queries = useQueryClient();
  const move = useMutation({
    mutationFn: (activate: boolean) => {
      const path = "/v1/library/{id}/activation";
      const request = { params: { path: { id } } };
      return unwrap(activate ? api.PUT(path, request) : api.DELETE(path, request));
    },
    onSuccess: () => queries.invalidateQueries({ queryKey: ["library"] }),
  });

  return (
    <section className="activation" aria-label="Activation">
      <p aria-live="polite">
        {active ? (
          <>
            It is{" "}
            <Link to="/agents" change={{ agent: id }}>
              on the roster
            </Link>
            .{allowed && " Sent back, it keeps its history."}
          </>
        ) : (
          `It waits in the library.${allowed ? "" : " An operator can activate it."}`
        )}
      </p>
      {allowed && (
        // Not `disabled`, which would take the keyboard's focus away.
        <button
          className={active ? "button" : "button primary"}
          aria-disabled={move.isPending}
          onClick={() => !move.isPending && move.mutate(!active)}
        >
          {active ? "Send back" : "Activate"}
        </button>
      )}
      {move.error && <Notice>{errorMessage(move.error)}</Notice>}
    </section>
  );
}
