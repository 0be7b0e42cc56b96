import { Unplug } from "lucide-react";
import { useEffect, useState } from "react";

import { errorMessage } from "../api/client";
import { LiveFleetProvider } from "../live/LiveFleetProvider";
import { AccessContext } from "../session/roles";
import { SignInPage } from "../session/SignInPage";
import { ssoError } from "../session/ssoError";
import { useSession } from "../session/useSession";
import { useSignInLink } from "../session/useSignInLink";
import { EmptyState } from "../ui/EmptyState";
import { Shell } from "./Shell";

/** Chooses between the sign-in page and the console. */
export function App() {
  const link = useSignInLink();
  const { data: session, error, errorUpdateCount } = useSession();
  const [guestWantsIn, setGuestWantsIn] = useState(() => ssoError() !== null);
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
    <AccessContext
      key={JSON.stringify([session.role, session.name, session.teams])}
      value={session}
    >
      <LiveFleetProvider>
        <Shell session={session} onSignIn={() => setGuestWantsIn(true)} />
      </LiveFleetProvider>
    </AccessContext>
  );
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
