import "./Shell.css";

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";

import type { Session } from "../api/types";
import { EmptyState } from "../ui/EmptyState";
import { Account } from "./Account";
import { ConnectionBadge, ConnectionBanner } from "./Connection";

interface Props {
  session: Session;
  onSignIn: () => void;
  children: ReactNode;
}

/** What surrounds every page: navigation, the state of the connection, and who is signed in. */
export function Shell({ session, onSignIn, children }: Props) {
  return (
    <>
      <header className="top-bar">
        <span className="brand" title={`Fleetbook ${session.version}`}>
          <img src="/favicon.svg" alt="" width={22} height={22} />
          Fleetbook
        </span>
        <nav aria-label="Pages">
          <a href="/" aria-current="page">
            Agents
          </a>
        </nav>
        <ConnectionBadge />
        <Account session={session} onSignIn={onSignIn} />
        <ConnectionBanner />
      </header>
      <ErrorBoundary FallbackComponent={PageFailure}>{children}</ErrorBoundary>
    </>
  );
}

/** The likeliest cause is a tab left open while the server was upgraded, which a reload cures. */
function PageFailure() {
  return (
    <main>
      <EmptyState icon={TriangleAlert} title="This page could not be shown">
        <p>The browser’s console has the details.</p>
        <a className="button" href="/">
          Reload the dashboard
        </a>
      </EmptyState>
    </main>
  );
}
