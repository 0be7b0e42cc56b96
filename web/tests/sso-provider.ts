import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import Provider from "oidc-provider";

const GROUPS: Record<string, string[]> = { ada: ["payments-oncall"], eve: ["chess"] };

/** npm's `oidc-provider`, with its own login pages. Any password will do. */
export class IdentityProvider {
  readonly secret = "the client's secret";
  /** It is on `localhost`, which to a browser is another site than the server's `127.0.0.1`. */
  issuer = "";
  #http = createServer();

  async listen(): Promise<void> {
    await once(this.#http.listen(0, "127.0.0.1"), "listening");
    this.issuer = `http://localhost:${(this.#http.address() as AddressInfo).port}`;
  }

  /** Starts answering, with two clients: the server at `origin`, and an agent. */
  serve(origin: string): void {
    const provider = new Provider(this.issuer, {
      clients: [
        {
          client_id: "fleetbook",
          client_secret: this.secret,
          redirect_uris: [`${origin}/v1/sso/callback`],
        },
        {
          client_id: "coder",
          client_secret: this.secret,
          grant_types: ["client_credentials"],
          response_types: [],
        },
      ],
      pkce: { required: () => true },
      claims: { email: ["email"], groups: ["groups"] },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.test`, groups: GROUPS[sub] }),
      }),
      features: {
        clientCredentials: { enabled: true },
        resourceIndicators: {
          getResourceServerInfo: (_, audience) => ({
            audience,
            scope: "",
            accessTokenFormat: "jwt",
          }),
        },
      },
    });
    const answer = provider.callback();
    this.#http.on("request", (request, response) => {
      // Its pages would otherwise ask for a font from the internet.
      response.setHeader("content-security-policy", "style-src 'unsafe-inline'");
      void answer(request, response);
    });
  }

  async token(resource: string): Promise<string> {
    const response = await fetch(`${this.issuer}/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`coder:${encodeURIComponent(this.secret)}`)}` },
      body: new URLSearchParams({ grant_type: "client_credentials", resource }),
    });
    return ((await response.json()) as { access_token: string }).access_token;
  }

  stop(): void {
    this.#http.close();
    this.#http.closeAllConnections();
  }
}
