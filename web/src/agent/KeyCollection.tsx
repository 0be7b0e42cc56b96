import "./KeyCollection.css";

import { useMutation } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";

import { api, errorMessage, unwrap } from "../api/client";
import { Notice } from "../ui/Notice";
import { Secret } from "../ui/Secret";

/** Hands over a new card's key. The secret is kept nowhere once the panel closes. */
export function KeyCollection({ id, waiting }: { id: string; waiting: boolean }) {
  const collect = useMutation({
    mutationFn: () => unwrap(api.POST("/v1/agents/{id}/key", { params: { path: { id } } })),
  });
  // The event that ends the wait may arrive before the answer that holds the secret.
  if (!waiting && collect.isIdle) return null;

  return (
    <section className="key-collection" aria-label="Key" aria-live="polite">
      {collect.data ? (
        <Secret secret={collect.data.secret} />
      ) : (
        <div className="key-offer">
          <p>This agent’s key is waiting. It is shown only once.</p>
          <button
            className="button primary"
            disabled={collect.isPending}
            onClick={() => collect.mutate()}
          >
            <KeyRound />
            Collect key
          </button>
        </div>
      )}
      {collect.error && <Notice>{errorMessage(collect.error)}</Notice>}
    </section>
  );
}
