import "./Account.css";

import { LogOut } from "lucide-react";

import { errorMessage } from "../api/client";
import type { Session } from "../api/types";
import { useSignOut } from "../session/useSession";
import { Notice } from "../ui/Notice";
import { mayDropUnsavedWork } from "../ui/unsavedWork";

interface Props {
  session: Session;
  onSignIn: () => void;
}

export function Account({ session, onSignIn }: Props) {
  const signOut = useSignOut();

  if (session.guest) {
    return (
      <div className="account">
        <span className="account-name muted">Guest</span>
        <button className="button" onClick={onSignIn}>
          Sign in
        </button>
      </div>
    );
  }

  const access = session.teams ? `${session.role} of ${session.teams.join(", ")}` : session.role;
  return (
    <div className="account">
      <span className="account-name">
        <span className="truncate" title={session.name}>
          {session.name}
        </span>
        {access !== session.name && (
          <span className="account-access" title={access}>
            {access}
          </span>
        )}
      </span>
      <button
        className="icon-button"
        aria-label="Sign out"
        title="Sign out"
        onClick={() => mayDropUnsavedWork() && signOut.mutate()}
      >
        <LogOut />
      </button>
      {signOut.error && <Notice>You are still signed in. {errorMessage(signOut.error)}</Notice>}
    </div>
  );
}
