import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { AgentLinks } from "../live/AgentLink";
import { usePaged } from "../live/useLive";
import { RULINGS } from "../plan/rulings";
import { useReach } from "../plan/useReach";
import { pushQuery } from "../ui/address";
import { Badge, toneOf } from "../ui/Badge";
import { Copyable } from "../ui/Copyable";
import { PlainSection } from "../ui/Facts";
import { Link } from "../ui/Link";
import { Listing } from "../ui/Loaded";
import { Json } from "../ui/PlainText";
import { SidePanel } from "../ui/SidePanel";
import { useShown } from "../ui/useShown";

const PATHS_AT_A_TIME = 10;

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
      <Indirect tool={tool} />
      <PlainSection title="Definition">
        <Json value={view.definition} />
      </PlainSection>
    </SidePanel>
  );
}

function Indirect({ tool }: { tool: string }) {
  const { items, error } = useReach("tool", tool);
  const list = useShown(
    items?.filter(({ via }) => via.length > 0),
    error,
    PATHS_AT_A_TIME,
  );
  return (
    <PlainSection title="Who reaches it through others">
      <Listing list={list} empty="Nobody does.">
        {(reachers) => (
          <ul className="stack tight">
            {reachers.map(({ agent, via, ruling }) => (
              <li key={agent}>
                <AgentLinks ids={[agent, ...via]} between=" › " />{" "}
                <Badge word={RULINGS[ruling]} tone={toneOf(ruling)} />
              </li>
            ))}
          </ul>
        )}
      </Listing>
      <p>
        <Link to="/plan" change={{ view: "reach", name: tool }}>
          Every path, with its reason
        </Link>
      </p>
    </PlainSection>
  );
}

/** A server chooses its tools' names, and this one is pasted into a shell. */
function shellWord(text: string): string {
  return /^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
