import { useLayoutEffect } from "react";

import { useSignIn } from "./useSession";

/** Redeems a `#signin=TOKEN` link, whether it loaded the page or was pasted over it. */
export function useSignInLink() {
  const signIn = useSignIn();
  const { mutate } = signIn;

  useLayoutEffect(() => {
    function redeem() {
      const token = new URLSearchParams(location.hash.slice(1)).get("signin");
      if (token === null) return;
      // The token must not stay in the address bar or the history, even if it is refused.
      history.replaceState(null, "", location.pathname + location.search);
      mutate(token);
    }
    redeem();
    addEventListener("hashchange", redeem);
    return () => removeEventListener("hashchange", redeem);
  }, [mutate]);

  return signIn;
}
