import "./Shell.css";

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";

import type { Session } from "../api/types";
import { EmptyState } from "../ui/EmptyState";
import { QueryLink } from "../ui/QueryLink";
import { Account } from "./Account";
import { ConnectionBadge, ConnectionBanner } from "./Connection";
import { PAGES, useCurrentPage } from "./pages";

interface Props {
  session: Session;
  onSignIn: () => void;
  children: ReactNode;
}

/** What surrounds every page: navigation, the state of the connection, and who is signed in. */
export function Shell({ session, onSignIn, children }: Props) {
  const current = useCurrentPage();
  return (
    <>
      <header className="top-bar">
        <span className="brand" title={`Fleetbook ${session.version}`}>
          <img src="/favicon.svg" alt="" width={22} height={22} />
          <span>Fleetbook</span>
        </span>
        <nav aria-label="Pages">
          {PAGES.map(({ page, label }) => (
            <QueryLink
              key={page}
              fresh
              change={{ page }}
              aria-current={page === current ? "page" : undefined}
            >
              {label}
            </QueryLink>
          ))}
        </nav>
        <ConnectionBadge />
        <Account session={session} onSignIn={onSignIn} />
        <ConnectionBanner />
      </header>
      <ErrorBoundary resetKeys={[current]} FallbackComponent={PageFailure}>
        {children}
      </ErrorBoundary>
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
