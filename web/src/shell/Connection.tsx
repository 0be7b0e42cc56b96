import "./Connection.css";

import { Unplug } from "lucide-react";

import { useFleet } from "../live/LiveFleetProvider";

const LABELS = { connecting: "Connecting", live: "Live", lost: "Reconnecting" };

export function ConnectionBadge() {
  const state = useFleet(({ connection }) => connection.state);
  return (
    <span className="connection-badge" data-state={state} role="status" aria-label="Connection">
      {LABELS[state]}
    </span>
  );
}

/** Stale data looks just like fresh data, so a small badge is not warning enough. */
export function ConnectionBanner() {
  const connection = useFleet(({ connection }) => connection);
  if (connection.state !== "lost") return null;
  return (
    <div className="connection-banner" role="alert">
      <Unplug />
      <p>
        <strong>Connection lost.</strong> {connection.reason} This page may be out of date, and will
        catch up by itself.
      </p>
    </div>
  );
}
