import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLinks } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { pushQuery } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Copyable } from "../ui/Copyable";
import { PlainSection } from "../ui/Facts";
import { Listing } from "../ui/Loaded";
import { Json } from "../ui/PlainText";
import { SidePanel } from "../ui/SidePanel";

export function ToolPanel({ slug, tool: view }: { slug: string; tool: Schemas["ToolView"] }) {
  const tool = `${slug}.${view.name}`;
  const users = usePaged(
    ["tool users", tool],
    (query, signal) =>
      api.GET("/v1/tools/{name}/agents", { params: { path: { name: tool }, query }, signal }),
    { on: ["fleet"] },
  );

  return (
    <SidePanel
      label="Tool details"
      title={tool}
      mark={<Badge word={view.state} />}
      onClose={() => pushQuery({ tool: "" })}
    >
      <PlainSection title="Who may use it">
        <Listing list={users} empty="No agent’s card lists it.">
          {(ids) => (
            <p>
              <AgentLinks ids={ids} />
            </p>
          )}
        </Listing>
        <Copyable text={`fleetbook allow AGENT ${shellWord(tool)}`} what="command" />
      </PlainSection>
      <PlainSection title="Definition">
        <Json value={view.definition} />
      </PlainSection>
    </SidePanel>
  );
}

/** A server chooses its tools' names, and this one is pasted into a shell. */
function shellWord(text: string): string {
  return /^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
