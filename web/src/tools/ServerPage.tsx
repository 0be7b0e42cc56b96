import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { Age } from "../live/Age";
import { useItem } from "../live/useItem";
import { useWholeList } from "../live/useWholeList";
import { useMay } from "../session/roles";
import { Action, FormAction } from "../ui/Action";
import { navigate, useParameter } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Diff } from "../ui/Diff";
import { formatElapsed } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { Json } from "../ui/PlainText";
import { Section } from "../ui/Section";
import { Stats } from "../ui/Stats";
import { type Column, Table } from "../ui/Table";
import { useShown } from "../ui/useShown";
import { addressOfServer, descriptionOf, healthOf, type Server, SERVER_UPDATES } from "./servers";
import { ToolCallTable } from "./ToolCallTable";
import { ToolPanel } from "./ToolPanel";

type Tool = Schemas["ToolView"];

const COLUMNS: Column<Tool>[] = [
  { title: "Tool", cell: ({ name }) => name },
  {
    title: "Description",
    cell: ({ definition }) => <span className="muted">{descriptionOf(definition)}</span>,
    width: 32,
    isMinor: true,
  },
  {
    title: "State",
    cell: ({ state, is_allowed }) => <Badge word={is_allowed ? state : "not_allowed"} />,
    width: 7,
    isAtEnd: true,
  },
];

export default function ServerPage({ id: slug }: { id: string }) {
  const path = { slug };
  const answer = useItem(
    "server",
    slug,
    (signal) => api.GET("/v1/servers/{slug}", { params: { path }, signal }),
    SERVER_UPDATES,
  );
  const tools = useWholeList(
    ["server tools", slug],
    (query, signal) => api.GET("/v1/servers/{slug}/tools", { params: { path, query }, signal }),
    SERVER_UPDATES,
  );
  const shown = useShown(tools.items, tools.error);
  const openName = useParameter("tool");
  const open = tools.items?.find(({ name }) => name === openName);
  const withheld = tools.items?.filter(({ state }) => state === "changed" || state === "new") ?? [];
  const mayChange = useMay()("manage");
  const server = answer.data;

  return (
    <Page
      title={slug}
      parent={{ label: "Tools", to: "/tools" }}
      mark={server && <Badge word={healthOf(server)} />}
      about={server && <code>{addressOfServer(server)}</code>}
      actions={server && mayChange && <Controls {...server} />}
      panel={open && <ToolPanel key={open.name} slug={slug} tool={open} />}
    >
      <Loaded from={answer}>
        {({ health: { last_probe: probe }, tools: count, source, spec }) => (
          <div className="stack">
            {probe?.error && <p className="notice">{probe.error}</p>}
            <Stats
              figures={{
                "Tools on offer": count,
                "Last probe": probe && <Age of={probe.at} />,
                "It took": formatElapsed(probe?.latency_ms),
                "Comes from": source === "file" ? "A file" : "The API",
                ...(spec.team && { Team: spec.team }),
              }}
            />
            {withheld.map((tool) => (
              <Section
                key={tool.name}
                title={`${tool.name} is ${tool.state}, and withheld until it is accepted`}
                aside={mayChange && <Accept slug={slug} tool={tool} />}
              >
                {tool.diff ? <Diff text={tool.diff} /> : <Json value={tool.definition} />}
              </Section>
            ))}
            <Section title="Tools">
              <Table
                label="Tools"
                list={shown}
                columns={COLUMNS}
                keyOf={({ name }) => name}
                linkOf={({ name }) => ({ change: { tool: name } })}
                current={openName}
                empty="It has listed no tools."
              />
            </Section>
            <Section title="Tool calls">
              <ToolCallTable
                filters={{ server: slug }}
                empty="None of its tools has been called."
              />
            </Section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

/** It names the digest, so that what is accepted is what was read. */
function Accept({ slug, tool }: { slug: string; tool: Tool }) {
  const request = { params: { path: { slug } }, body: { tools: { [tool.name]: tool.digest } } };
  return (
    <Action
      label="Accept"
      look="primary"
      run={() => unwrap(api.POST("/v1/servers/{slug}/acceptance", request))}
    />
  );
}

function Controls({ slug, enabled, source }: Server) {
  const params = { path: { slug } };
  const body = { enabled: !enabled };
  return (
    <>
      <Action
        label="Probe now"
        run={() => unwrap(api.POST("/v1/servers/{slug}/probe", { params }))}
      />
      <Action
        label={enabled ? "Disable" : "Enable"}
        run={() => unwrap(api.PUT("/v1/servers/{slug}/standing", { params, body }))}
      />
      {source === "api" && (
        <FormAction
          label="Remove"
          look="danger"
          title={`Remove ${slug}`}
          verb="Remove"
          run={() => unwrap(api.DELETE("/v1/servers/{slug}", { params }))}
          onDone={() => navigate("/tools")}
        >
          <p>Its tools and their pinned definitions go with it.</p>
        </FormAction>
      )}
    </>
  );
}
