import { Plus } from "lucide-react";

import { authFrom, CredentialField } from "../access/CredentialField";
import { TeamField } from "../access/TeamField";
import { api, Failure, unwrap, unwrapIfFound } from "../api/client";
import { FormAction } from "../ui/Action";
import { itemPath, navigate } from "../ui/address";
import { Field, type FormValues } from "../ui/Field";
import type { Server } from "./servers";

export function AddServer() {
  return (
    <FormAction
      label="Add server"
      icon={Plus}
      look="primary"
      title="Add an MCP server"
      verb="Test and add"
      run={addServer}
      onDone={({ slug }) => navigate(itemPath("tools", slug))}
    >
      <Field label="Slug" name="slug" hint="Cards name its tools as SLUG.TOOL" required />
      <Field
        label="Address"
        name="url"
        type="url"
        placeholder="https://host/mcp"
        hint="A local program can be added only in fleetbook.toml"
        required
      />
      <CredentialField />
      <TeamField hint="Its operators manage it" />
    </FormAction>
  );
}

async function addServer(values: FormValues): Promise<Server> {
  const params = { path: { slug: values.text("slug") } };
  const body = { url: values.text("url"), auth: authFrom(values), team: values.optional("team") };
  // The API would replace a server that is there.
  if (await unwrapIfFound(api.GET("/v1/servers/{slug}", { params }))) {
    throw new Failure("There is a server with this slug already.");
  }
  const { probe } = await unwrap(api.POST("/v1/server-previews", { body }));
  if (!probe.is_healthy) throw new Failure(`It failed the test: ${probe.error ?? "no answer"}`);
  return unwrap(api.PUT("/v1/servers/{slug}", { params, body }));
}
