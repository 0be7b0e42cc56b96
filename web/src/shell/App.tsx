import { Unplug } from "lucide-react";
import { lazy, Suspense, useEffect, useState } from "react";

import { errorMessage } from "../api/client";
import type { Session } from "../api/types";
import { FlowsPage } from "../flows/FlowsPage";
import { LibraryPage } from "../library/LibraryPage";
import { LiveFleetProvider } from "../live/LiveFleetProvider";
import { RosterPage } from "../roster/RosterPage";
import { SignInPage } from "../session/SignInPage";
import { useSession } from "../session/useSession";
import { useSignInLink } from "../session/useSignInLink";
import { EmptyState } from "../ui/EmptyState";
import { isOnCanvas, useCurrentPage } from "./pages";
import { Shell } from "./Shell";

// The graph libraries are as large as all the rest, and most visits never need them.
const CanvasPage = lazy(() => import("../canvas/CanvasPage"));

/** Chooses between the sign-in page and the console. */
export function App() {
  const link = useSignInLink();
  const { data: session, error, errorUpdateCount } = useSession();
  const [guestWantsIn, setGuestWantsIn] = useState(false);
  const signedIn = session != null && !session.guest;

  // What led to the sign-in page is settled by a session, and must not return after sign-out.
  const { isError: linkRefused, reset: forgetLink } = link;
  if (signedIn && guestWantsIn) setGuestWantsIn(false);
  useEffect(() => {
    if (signedIn && linkRefused) forgetLink();
  }, [signedIn, linkRefused, forgetLink]);

  if (session === undefined) return errorUpdateCount > 0 && <Unreachable error={error} />;
  if (link.isPending && !signedIn) return null;

  function stayGuest() {
    setGuestWantsIn(false);
    forgetLink();
  }

  if (session === null || (session.guest && (guestWantsIn || linkRefused))) {
    return <SignInPage linkError={link.error} onStayGuest={session ? stayGuest : undefined} />;
  }

  return (
    // Another identity may see other things, so it starts from nothing.
    <LiveFleetProvider key={`${session.role} ${session.name}`}>
      <Shell session={session} onSignIn={() => setGuestWantsIn(true)}>
        <CurrentPage session={session} />
      </Shell>
    </LiveFleetProvider>
  );
}

function CurrentPage({ session }: { session: Session }) {
  const page = useCurrentPage();
  if (isOnCanvas()) {
    return (
      <Suspense fallback={<p className="page-loading">Loading the canvas…</p>}>
        <CanvasPage session={session} />
      </Suspense>
    );
  }
  if (page === "flows") return <FlowsPage session={session} />;
  return page === "library" ? <LibraryPage session={session} /> : <RosterPage session={session} />;
}

function Unreachable({ error }: { error: Error | null }) {
  return (
    <main>
      <EmptyState icon={Unplug} title="Cannot reach Fleetbook">
        <p>{errorMessage(error)} This page keeps trying.</p>
      </EmptyState>
    </main>
  );
}
