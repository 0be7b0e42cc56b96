import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useWholeList } from "../live/useWholeList";
import { type FormValues, SelectField } from "../ui/Field";

export function useCredentials() {
  return useWholeList(
    ["credentials"],
    (query, signal) => api.GET("/v1/credentials", { params: { query }, signal }),
    { on: ["credential"] },
  );
}

/** Chooses a secret from the vault, to be sent as a bearer token. */
export function CredentialField() {
  const names = useCredentials().items?.map(({ name }) => [name, name] as const) ?? [];
  return (
    <SelectField
      label="Credential"
      name="credential"
      hint="From the vault, sent as a bearer token"
      choices={{ "": "None", ...Object.fromEntries(names) }}
      defaultValue=""
    />
  );
}

export function authFrom(values: FormValues): Schemas["Auth"][] | undefined {
  const credential = values.optional("credential");
  return credential ? [{ type: "bearer", credential }] : undefined;
}
