import { LockKeyhole, Plus } from "lucide-react";

import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { When } from "../live/Age";
import { useMay } from "../session/roles";
import { FormAction } from "../ui/Action";
import { EmptyState } from "../ui/EmptyState";
import { Field } from "../ui/Field";
import { Page } from "../ui/Page";
import { Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { useCredentials } from "./CredentialField";
import { TeamField } from "./TeamField";

export default function CredentialsPage() {
  const mayChange = useMay()("manage");
  const { items, error } = useCredentials();

  return (
    <Page
      title="Credentials"
      about="Secrets that Fleetbook sends to agents and tool servers. None can be read back."
      actions={mayChange && <NewCredential />}
    >
      <Table
        label="Credentials"
        list={useShown(items, error)}
        columns={[
          { title: "Name", cell: ({ name }) => name },
          { title: "Team", cell: ({ team }) => team ?? "–", width: 9, isMinor: true },
          {
            title: "Sent only to",
            cell: ({ origin }) => origin ?? <span className="muted">Not bound yet</span>,
            isMinor: true,
          },
          { title: "Fields", cell: ({ fields }) => fields.join(", "), width: 10, isMinor: true },
          {
            title: "Changed",
            cell: ({ updated_at }) => <When at={updated_at} />,
            width: 6,
            isMinor: true,
          },
          mayChange && {
            title: "Actions",
            cell: (it) => <Changes {...it} />,
            width: 11,
            isAtEnd: true,
          },
        ]}
        keyOf={({ id }) => id}
        empty={
          <EmptyState
            icon={LockKeyhole}
            title="No credentials"
            command="fleetbook credential set NAME"
          >
            <p>A card or a tool server names a credential, and never holds the secret.</p>
          </EmptyState>
        }
      />
    </Page>
  );
}

function NewCredential() {
  return (
    <FormAction
      label="New credential"
      icon={Plus}
      look="primary"
      title="New credential"
      verb="Store"
      run={(values) => {
        const fields = { token: values.text("secret") };
        const body = {
          name: values.text("name"),
          team: values.optional("team"),
          origin: values.optional("origin"),
          fields,
        };
        return unwrap(api.POST("/v1/credentials", { body }));
      }}
    >
      <Field label="Name" name="name" required />
      <SecretField label="Secret" name="secret" />
      <Field
        label="Origin"
        name="origin"
        type="url"
        placeholder="https://api.example.com"
        hint="Optional. It is sent nowhere else."
      />
      <TeamField hint="It then serves only that team’s agents and servers" />
    </FormAction>
  );
}

function Changes({ name, fields, team }: Schemas["Credential"]) {
  // A secret that was given inline is in its holder's team.
  const isInline = /^(agent|server):/.test(name);
  const params = { path: { name } };
  // A secret's field may have any name, such as `team`.
  const inputOf = (field: string) => `secret ${field}`;
  return (
    <>
      <FormAction
        label="Replace"
        title={`Replace the secret of ${name}`}
        verb="Replace"
        run={(values) => {
          const body = {
            fields: Object.fromEntries(fields.map((it) => [it, values.text(inputOf(it))])),
            team: values.optional("team"),
          };
          return unwrap(api.PATCH("/v1/credentials/{name}", { params, body }));
        }}
      >
        {fields.map((field) => (
          <SecretField key={field} label={field} name={inputOf(field)} />
        ))}
        {!isInline && <TeamField defaultValue={team ?? undefined} required={team != null} />}
      </FormAction>
      <FormAction
        label="Delete"
        look="danger"
        title={`Delete ${name}`}
        verb="Delete"
        run={() => unwrap(api.DELETE("/v1/credentials/{name}", { params }))}
      >
        <p>Calls that need it fail from then on.</p>
      </FormAction>
    </>
  );
}

function SecretField(field: { label: string; name: string }) {
  return <Field {...field} type="password" autoComplete="new-password" required />;
}
