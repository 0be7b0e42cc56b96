//! Every route and every MCP tool, aimed at what another team has.

use std::fmt::Write;

use expect_test::expect_file;
use serde_json::{Map, Value, json};

use super::Firm;
use crate::{
    permissions::guarded_routes,
    support::{Client, Reply, column, items, text},
};

const NOBODY: &str = "00000000-0000-4000-8000-000000000000";
const A2A: [&str; 2] = ["POST /a2a/{id}", "GET /a2a/{id}/.well-known/agent-card.json"];
/// A name is the whole fleet's, so making something under one tells that it is taken.
const CREATING: [&str; 3] =
    ["PUT /v1/agents/{id}/card", "PUT /v1/servers/{slug}", "POST /v1/credentials"];

/// What a request names: `red`'s things, or things of which there are none.
struct Aim<'a> {
    name: &'a str,
    key: &'a str,
    approval: &'a str,
    execution: &'a str,
    tool_call: &'a str,
}

impl Firm {
    fn aims(&self) -> [Aim<'_>; 2] {
        let Self { key, approval, execution, tool_call, .. } = self;
        [
            Aim { name: "crimson", key, approval, execution, tool_call },
            Aim {
                name: "nothing",
                key: NOBODY,
                approval: "999999",
                execution: NOBODY,
                tool_call: "999999",
            },
        ]
    }

    async fn outsiders(&self) -> Vec<(&'static str, Client)> {
        let mut all = vec![("agent", self.app.holder(&self.key("azure", "agent", "blue").await))];
        for role in ["caller", "approver", "viewer", "operator"] {
            all.push((role, self.member("blue", role).await));
        }
        all
    }

    async fn ask(&self, client: &Client, aim: &Aim<'_>, route: &str, body: &str) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path
            .replace("keys/{id}", &format!("keys/{}", aim.key))
            .replace("approvals/{id}", &format!("approvals/{}", aim.approval))
            .replace("why/{number}", &format!("why/{}", aim.approval))
            .replace("executions/{id}", &format!("executions/{}", aim.execution))
            .replace("calls/{number}", &format!("calls/{}", aim.tool_call))
            .replace("missions/{id}", "missions/1")
            .replace("library/{id}", "library/{id}-stork")
            .replace("flows/{id}", "flows/{id}-flow")
            .replace("tools/{name}", "tools/{id}.add")
            .replace("/search", "/search?q={id}")
            .replace("/reach", "/reach?name={id}.add")
            .replace("/radius", "/radius?since=2031-01-01T00:00:00Z")
            .replace("{instance}", NOBODY)
            .replace("{number}", "1")
            .replace("{version}", "1")
            .replace("{type}/{to}", "blocks/other");
        let path =
            ["{id}", "{name}", "{slug}"].iter().fold(path, |path, it| path.replace(it, aim.name));
        let body = ["{id}", "{agent}", "echo", "sums"].iter().fold(
            body.replace("by {agent}", &format!("Note {}", rand::random::<u64>())),
            |body, it| body.replace(it, aim.name),
        );
        let body = body
            .replace(r#""name": "c""#, &format!(r#""name": "{}""#, aim.name))
            .replace("{server}", &self.tools.url)
            .replace("{card}", &self.agent.url)
            .replace("http://{hook}/", &self.agent.url);
        client.send(method, &path, body).await
    }

    /// The events about `red`, and what its agent and its server have been sent.
    fn traces(&self) -> (usize, usize, usize) {
        let events = self.app.events().into_iter();
        let own = events.filter(|it| it["team"] == "red" || it["agent"]["team"] == "red").count();
        (own, self.agent.seen("POST".parse().unwrap()).len(), self.tools.calls().len())
    }

    async fn waiting_mail(&self) -> Value {
        self.app.operator().get("/v1/agents/crimson/inbox").await.expect(200)
    }
}

/// What both aims are told must differ in nothing but what they asked for.
fn gist(reply: &Reply, aim: &Aim) -> String {
    let error = reply.body.get("error").unwrap_or(&reply.body);
    let words = ["detail", "message"]
        .iter()
        .find_map(|key| error[key].as_str())
        .filter(|_| reply.status >= 400);
    let named = [aim.name, aim.key, aim.execution, aim.approval, aim.tool_call];
    let words =
        named.iter().fold(words.unwrap_or_default().to_owned(), |words, it| words.replace(it, "X"));
    format!("{}: {}", reply.outcome(), words.replace(char::is_numeric, ""))
}

#[tokio::test]
async fn s1_no_route_shows_or_changes_what_another_team_has_and_hidden_looks_like_missing() {
    let firm = Firm::start().await;
    let (outsiders, [hidden, missing]) = (firm.outsiders().await, firm.aims());
    let before = (firm.traces(), firm.waiting_mail().await);
    let native = guarded_routes().into_iter().map(|(route, body, _)| (route, body));
    let others = fleetbook_server::chronos_routes().chain(A2A.map(str::to_owned));
    let chat = r#"{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": "t"}, "messages": []}"#;
    let routes: Vec<_> = native.chain(others.map(|route| (route, chat))).collect();
    let mut table = format!("{:62}", "");
    outsiders.iter().for_each(|(role, _)| write!(table, "{role:>9}").unwrap());

    // Reads come first, before the outsiders' own refusals have put the name in their audit log.
    let (reads, writes): (Vec<_>, Vec<_>) =
        routes.iter().partition(|(route, _)| route.starts_with("GET"));
    for (route, body) in reads.into_iter().chain(writes) {
        write!(table, "\n{route:62}").unwrap();
        for (role, client) in &outsiders {
            let reply = firm.ask(client, &hidden, route, body).await;
            write!(table, "{:>9}", reply.status).unwrap();
            let is_asked = route.contains('{') || !route.starts_with("GET");
            assert!(!reply.text.contains("scarlet"), "{route} as {role}: {}", reply.text);
            assert!(
                is_asked || !reply.text.contains("crimson"),
                "{route} as {role}: {}",
                reply.text
            );
            if CREATING.contains(&&**route) && *role == "operator" {
                assert_eq!(reply.status, 409, "{route}: {}", reply.text);
            } else if is_asked && reply.status >= 400 {
                let other = firm.ask(client, &missing, route, body).await;
                assert_eq!(gist(&reply, &hidden), gist(&other, &missing), "{route} as {role}");
            }
        }
    }
    assert_eq!((firm.traces(), firm.waiting_mail().await), before);
    expect_file!["outsiders.txt"].assert_eq(&(table + "\n"));
}

#[tokio::test]
async fn s1_an_approver_is_refused_all_but_the_roster_and_approvals() {
    let firm = Firm::start().await;
    let (approver, [aim, _]) = (firm.app.user("judge", "approver").await, firm.aims());
    let chronos = fleetbook_server::chronos_routes().map(|route| (route, "{}", None));
    let mut allowed = String::new();
    for (route, body, _) in guarded_routes().into_iter().chain(chronos) {
        if firm.ask(&approver, &aim, &route, body).await.status < 300 {
            writeln!(allowed, "{route}").unwrap();
        }
    }
    expect_file!["approver.txt"].assert_eq(&allowed);
}

/// Each text is `red`'s name, and each number its approval.
fn arguments(tool: &Value, aim: &Aim) -> Value {
    let schema = &tool["inputSchema"];
    let required = schema["required"].as_array().into_iter().flatten().map(text);
    let naming = ["to", "from", "agent", "id", "query"].map(str::to_owned);
    let names =
        required.chain(naming.into_iter().filter(|it| schema["properties"].get(it).is_some()));
    let value = |name: &str| match (
        &schema["properties"][name]["enum"][0],
        schema["properties"][name]["type"].as_str(),
    ) {
        (word @ Value::String(_), _) => word.clone(),
        (_, Some("integer" | "number")) => aim.approval.parse().unwrap(),
        (_, Some("boolean")) => true.into(),
        (_, Some("array")) => json!([]),
        (_, Some("object")) => json!({}),
        _ if name == "id" && text(&tool["name"]).contains("call") => aim.execution.into(),
        _ => aim.name.into(),
    };
    names.map(|name| (name.clone(), value(&name))).collect::<Map<_, _>>().into()
}

#[tokio::test]
async fn s1_each_mcp_tool_is_offered_by_role_and_shows_or_changes_nothing_of_another_team() {
    let firm = Firm::start().await;
    let mut callers = Vec::new();
    for role in ["shared", "agent", "caller", "approver", "viewer", "operator"] {
        callers.push((role.to_owned(), firm.app.user("someone", role).await));
    }
    let outsiders = firm.outsiders().await.into_iter();
    callers.extend(outsiders.map(|(role, client)| (format!("team {role}"), client)));
    let listed = async |client: &Client| {
        client.rpc("tools/list", json!({})).await.expect(200)["result"]["tools"].take()
    };
    let (all, [aim, _]) = (listed(&firm.app.operator()).await, firm.aims());
    let (before, mut table) = ((firm.traces(), firm.waiting_mail().await), String::new());

    for (role, client) in &callers {
        let offered = column(&listed(client).await, "name");
        writeln!(table, "{role}: {}\n", offered.join(" ")).unwrap();
        for tool in items(&all) {
            let name = text(&tool["name"]);
            let is_offered = offered.contains(&name);
            if is_offered && !role.starts_with("team") {
                continue;
            }
            let reply = client
                .rpc("tools/call", json!({ "name": name, "arguments": arguments(tool, &aim) }))
                .await;
            let is_refused =
                reply.body["error"].is_object() || reply.body["result"]["isError"] == true;
            assert!(is_offered || is_refused, "{name} as {role}: {}", reply.text);
            assert!(!reply.text.contains("scarlet"), "{name} as {role}: {}", reply.text);
        }
    }
    assert_eq!((firm.traces(), firm.waiting_mail().await), before);
    expect_file!["mcp-tools.txt"].assert_eq(&table);
}

#[tokio::test]
async fn a_team_watches_its_own_events_and_reads_its_own_audit_entries() {
    let firm = Firm::start().await;
    let viewer = firm.member("blue", "viewer").await;
    let (mut events, operator) = (viewer.watch().await, firm.app.operator());
    for id in ["crimson", "azure"] {
        let stop = json!({ "scope": "agent", "target": id });
        operator.post("/v1/switches", stop).await.expect(200);
    }
    assert_eq!(events.next().await["switch"]["target"], "azure");
    assert_eq!(events.next().await["agent"]["id"], "azure");
    let entries = viewer.get("/v1/audit").await.expect(200)["items"].take();
    assert_eq!(column(&entries, "kind"), ["switch.set", "key.issued", "agent.created"]);
}
