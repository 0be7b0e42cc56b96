import "./SignInPage.css";

import { type SubmitEvent, useState } from "react";

import { errorMessage, hasStatus } from "../api/client";
import { Copyable } from "../ui/Copyable";
import { Notice } from "../ui/Notice";
import { SingleSignOn } from "./SingleSignOn";
import { useSignIn } from "./useSession";

interface Props {
  /** Why the link that led here did not work, if one did. */
  linkError: Error | null;
  /** Given when the server admits guests, who may go back to the roster. */
  onStayGuest: (() => void) | undefined;
}

export function SignInPage({ linkError, onStayGuest }: Props) {
  const signIn = useSignIn();
  const [key, setKey] = useState("");

  function submit(event: SubmitEvent) {
    event.preventDefault();
    signIn.mutate(key.trim());
  }

  return (
    <main className="sign-in">
      <title>Sign in · Fleetbook</title>
      <img src="/favicon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Fleetbook</h1>
      <div className="sign-in-box">
        {linkError && signIn.isIdle && (
          <Notice>
            {hasStatus(linkError, 401)
              ? "That sign-in link has been used or has expired. Each link works once."
              : `That sign-in link did not work. ${errorMessage(linkError)}`}
          </Notice>
        )}
        <SingleSignOn />
        <section>
          <h2>With a link</h2>
          <p className="muted">Run this on the server for a fresh link.</p>
          <Copyable text="fleetbook sign-in" what="command" />
        </section>
        <form onSubmit={submit}>
          <h2>
            <label htmlFor="key">With a key</label>
          </h2>
          <input
            id="key"
            className="field"
            type="password"
            placeholder="Paste a key"
            autoComplete="current-password"
            required
            value={key}
            onChange={(event) => setKey(event.target.value)}
          />
          {signIn.error && (
            <Notice>
              {hasStatus(signIn.error, 401)
                ? "That key is not valid. It may be mistyped, revoked or expired."
                : errorMessage(signIn.error)}
            </Notice>
          )}
          <button className="button primary" disabled={signIn.isPending}>
            Sign in
          </button>
        </form>
      </div>
      {onStayGuest && (
        <button className="button quiet" onClick={onStayGuest}>
          Continue as a guest
        </button>
      )}
    </main>
  );
}
