import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, unwrap } from "../api/client";
import { Notice } from "../ui/Notice";
import { ssoError, ssoErrorMessage } from "./ssoError";

/** The way in through the identity provider, if the server has one, and why the last try failed. */
export function SingleSignOn() {
  const { data: offer } = useQuery({
    queryKey: ["sso"],
    queryFn: ({ signal }) => unwrap(api.GET("/v1/sso", { signal })),
  });
  const [error] = useState(ssoError);
  const page = location.pathname + location.search;

  // It must not come back with a reload, or after a later sign-out.
  useEffect(() => {
    if (ssoError() !== null) history.replaceState(null, "", page);
  }, [page]);

  const provider = offer?.provider;
  if (!provider && error === null) return null;
  return (
    <section className="single-sign-on">
      {error !== null && <Notice>{ssoErrorMessage(error)}</Notice>}
      {provider && (
        <a
          className="button primary"
          href={`${provider.start_url}?${new URLSearchParams({ page })}`}
        >
          Sign in with {provider.name}
        </a>
      )}
    </section>
  );
}
