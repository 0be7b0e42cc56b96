//! Chronos's and Flowise's flows, as ours.

use std::iter;

use expect_test::{Expect, expect};
use fleetbook_formats::chronos::{Converted, convert, is_flow};
use proptest::prelude::*;
use serde_json::{Value, json};

/// A node whose id and label are `id`.
fn node(id: &str, kind: &str, inputs: Value) -> Value {
    json!({"id": id, "data": {"name": format!("{kind}Agentflow"), "label": id, "inputs": inputs}})
}

/// `edges` reads as `a>b b:0>c`, where 0 is a branch.
fn flow(nodes: &[Value], edges: &str) -> Value {
    let edges = edges.split_whitespace().map(|edge| {
        let (from, target) = edge.split_once('>').unwrap();
        let (source, branch) = from.split_once(':').unwrap_or((from, "main"));
        json!({"source": source, "sourceHandle": format!("{source}-output-{branch}"), "target": target})
    });
    json!({"nodes": nodes, "edges": edges.collect::<Value>()})
}

fn check(flow: Value, map: &[(&str, &str)], expected: Expect) {
    let map = map.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let Converted { flow, remarks } = convert(&flow, &map);
    let head = flow.as_object().unwrap().iter().filter(|(key, _)| *key != "steps");
    let lines =
        head.chain(flow["steps"].as_object().unwrap()).map(|(key, it)| format!("{key}: {it}"));
    let remarks = remarks.iter().map(|it| {
        format!("{} at {}: {}", it.severity, it.step.as_deref().unwrap_or("the flow"), it.message)
    });
    expected.assert_eq(&lines.chain(remarks).collect::<Vec<_>>().join("\n"));
}

fn reply(id: &str, text: &str) -> Value {
    node(id, "directReply", json!({"directReplyMessage": text}))
}

fn review() -> Value {
    let start = json!({"startInputType": "formInput", "startPersistState": true, "startState": "",
        "formInputTypes": [{"type": "string", "name": "topic", "label": "Topic"},
            {"type": "options", "name": "tone", "label": "", "addOptions": [{"option": "dry"}]}]});
    let write = json!({"llmEnableMemory": "", "llmNovelty": 1,
        "llmModelConfig": {"modelName": "small", "temperature": "0.2", "maxOutputTokens": "64",
            "basepath": "http://models.example", "topP": 0.5, "streaming": true},
        "llmMessages": [{"role": "developer", "content": "<p>Be brief.</p>"},
            {"role": "user", "content": "<p>On <span>{{ $form.topic }}</span> </p>"}],
        "llmStructuredOutput": [{"key": "mood", "type": "enum", "enumValues": "up, down"},
            {"key": "parts", "type": "jsonArray", "description": "In order",
                "jsonSchema": r#"{"n": {"type": "number"}, "tags": {"type": "array"}}"#}],
        "llmUpdateState": [{"key": "mood", "value": "{{ output.mood }}"}]});
    let test = json!({"conditions": [
        {"type": "string", "value1": "{{ $flow.state.mood }}", "operation": "regex", "value2": "<p>^u\\w_</p>"},
        {"type": "number", "value1": "{{ loop_count }}", "operation": "larger", "value2": 2}]});
    let pick = json!({"conditionAgentInput": "<p>{{question}}</p>",
        "conditionAgentScenarios": [{"scenario": "Sad"}, {"scenario": "Other"}]});
    let nodes = [
        node("Note", "stickyNote", json!({"note": "Mind {{ this }}"})),
        reply("done", "{{ write.output.parts[0].n }} {{ write.output.content }} {{ ask }}"),
        node("start", "start", start),
        node("write", "llm", write),
        node("ask", "humanInput", json!({"humanInputDescription": "<p>Good?</p>"})),
        node("again", "loop", json!({"loopBackToNode": "write-A - B", "maxLoopCount": ""})),
        node("test", "condition", test),
        node("pick", "conditionAgent", pick),
    ];
    flow(&nodes, "start>write write>ask ask:1>again ask:0>test test:0>done test:2>pick pick:0>done")
}

fn requests() -> Value {
    let pairs = |key, value| json!([{"key": key, "value": value}, {"key": "page", "value": "2"}]);
    let post = json!({"method": "POST", "url": "<p>https://shop.example/a_b?c=1&amp;d=2</p>",
        "headers": pairs("Authorization", "Bearer hunter2"), "queryParams": pairs("api_key", "hunter2"),
        "bodyType": "json",
        "body": r#"{"q": "say {{question}}", "key": "A-1", "a": {"password": "hunter2", "b": {{ bare }}}}"#});
    let form = json!({"method": "PUT", "url": "https://me:hunter2@shop.example", "credential": "c1",
        "bodyType": "formData", "body": pairs("a", "b"), "responseType": "base64"});
    let nodes = [
        node("post", "http", post),
        node("upload", "http", form),
        node("bare", "http", json!({"method": "GET", "url": "", "headers": ""})),
        reply("say", "{{ post.output.http.data.id }} {{ post.output.http.status }}"),
    ];
    flow(&nodes, "")
}

fn tools() -> Value {
    let tool = |name, config, asks| json!({"agentSelectedTool": name, "agentSelectedToolConfig": config, "agentSelectedToolRequiresHumanInput": asks});
    let agent = json!({"agentEnableMemory": true, "agentToolsBuiltInGemini": r#"["urlContext"]"#,
        "agentKnowledgeDocumentStores": [{"documentStore": "1:Manuals"}],
        "agentTools": [tool("currentDateTime", json!({}), false),
            tool("requestsGet", json!({"requestsGetName": "list", "requestsGetUrl": "u"}), false),
            tool("mcpRegistryServer", json!({"mcpServerId": "s1", "mcpActions": r#"["a.b"]"#}), true)]});
    let send = json!({"toolAgentflowSelectedTool": "gmail", "toolInputArgs": [
        {"inputArgName": "to", "inputArgValue": r#"<p>["{{ question }}"]</p>"#},
        {"inputArgName": "text", "inputArgValue": "<p>[draft] {{ help }}</p>"}]});
    let script = json!({"customFunctionJavascriptFunction": "return 1",
        "customFunctionInputVariables": [{"variableName": "q", "variableValue": "{{question}}"}]});
    let nodes = [
        node("help", "agent", agent),
        node("send", "tool", send),
        node("script", "customFunction", script),
        node(
            "sub",
            "executeFlow",
            json!({"executeFlowSelectedFlow": "f1", "executeFlowInput": "Hi"}),
        ),
        node("find", "retriever", json!({"retrieverQuery": "{{question}}"})),
        json!({"id": "old_0", "data": {"name": "llmChain", "label": "Chain"}}),
    ];
    flow(&nodes, "")
}

#[test]
fn steps_come_in_the_order_of_the_flow() {
    check(
        review(),
        &[],
        expect![[r#"
            start: {"type":"start","form":{"topic":"text","tone":["dry"]},"keepState":true,"next":"write","state":{"mood":""}}
            write: {"type":"model","model":"small","temperature":0.2,"maxTokens":64,"system":"Be brief.","prompt":"On {{ form.topic }}","memory":false,"output":{"mood":["up","down"],"parts":{"type":"list","fields":{"n":"number","tags":{"type":"list"}},"description":"In order"}},"set":{"mood":"{{ output.mood }}"},"next":"ask"}
            ask: {"type":"human","prompt":"{{ write }}\n\nGood?","by":"caller","next":"test","else":"again"}
            test: {"type":"condition","cases":[{"value":"{{ state.mood }}","is":"matches","to":"^u\\w_","next":"done"},{"value":"{{ loops }}","is":"greater","to":"2"}],"else":"pick"}
            pick: {"type":"choose","memory":false,"cases":[{"when":"Sad","next":"done"},{"when":"Other"}]}
            done: {"type":"reply","text":"{{ write.parts.0.n }} {{ write }} {{ ask.feedback }}"}
            again: {"type":"loop","to":"write","max":5}
            note: {"type":"comment","text":"Mind {{ this }}"}
            warning at write: the model's address or key was not copied; name it in `fleetbook.toml`
            warning at write: settings of the model that we lack were left out: `topP`
            warning at write: settings that we lack were left out: `llmNovelty`
            warning at test: a value that is no number fails the run, where it used to count as 0"#]],
    );
}

#[test]
fn requests_lose_their_secrets() {
    check(
        requests(),
        &[("bare", "https://shop.example")],
        expect![[r#"
            post: {"type":"http","method":"POST","url":"https://shop.example/a_b?c=1&d=2","todo":"`api_key` may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`; `Authorization` may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`; `password` may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`","query":{"page":"2"},"headers":{"page":"2"},"body":{"q":"say {{ question }}","key":"A-1","a":{"b":"{{ bare }}"}}}
            upload: {"type":"http","method":"PUT","todo":"its URL may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`; we lack bodies of the type `formData`; send JSON or text, or use a tool; its credential may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`; we read a reply as JSON or text, not as `base64`; use a tool"}
            bare: {"type":"http","url":"https://shop.example"}
            say: {"type":"reply","todo":"we lack the variable `post.output.http.status`; use the step's whole output","text":"{{ post.id }} {{ post.output.http.status }}"}
            error at post: `api_key` may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`
            error at post: `Authorization` may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`
            error at post: `password` may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`
            error at upload: its URL may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`
            error at upload: the request has no URL; map `upload=URL`
            error at upload: we lack bodies of the type `formData`; send JSON or text, or use a tool
            error at upload: its credential may hold a secret, so it was not copied; keep secrets in the vault, and name them in `auth`
            error at upload: we read a reply as JSON or text, not as `base64`; use a tool
            error at say: we lack the variable `post.output.http.status`; use the step's whole output"#]],
    );
}

#[test]
fn what_we_lack_is_named() {
    check(
        tools(),
        &[],
        expect![[r#"
            authority: {"requiresApprovalFor":["a_b"]}
            help: {"type":"agent","todo":"register the MCP server `s1` here, then map `s1=SERVER`","system":"The current date and time is {{ now }}.","tools":["requestsGet","a_b","urlContext","agentKnowledgeDocumentStores"]}
            send: {"type":"tool","tool":"gmail","arguments":{"to":["{{ question }}"],"text":"[draft] {{ help }}"}}
            script: {"type":"tool","tool":"customFunctionAgentflow","arguments":{"q":"{{ question }}"}}
            sub: {"type":"call","prompt":"Hi"}
            find: {"type":"notes"}
            chain: {"type":"tool","tool":"llmChain"}
            warning at help: the tool `currentDateTime` became a line with `{{ now }}` in `system`
            error at help: we lack the tool `requestsGet`; register an MCP server that offers it, then map `requestsGet=SERVER.TOOL`
            error at help: register the MCP server `s1` here, then map `s1=SERVER`
            error at help: we lack the vendor's tool `urlContext`; register an MCP server that offers it, then map `urlContext=SERVER.TOOL`
            error at help: we lack the stores in `agentKnowledgeDocumentStores`; use a `notes` step, or register an MCP server that searches them, then map `agentKnowledgeDocumentStores=SERVER.TOOL`
            error at send: we lack the tool `gmail`; register an MCP server that offers it, then map `send=SERVER.TOOL`
            error at script: we lack the node `customFunctionAgentflow`; no JavaScript runs here, so move it into an MCP server, then map `script=SERVER.TOOL`
            error at sub: it runs the flow `f1`; import that too, then map `sub=AGENT`
            warning at find: this step searches the board's notes, not the document store
            error at chain: we lack the node `llmChain`; redraw it with Agentflow V2's nodes, or offer it by an MCP server, then map `chain=SERVER.TOOL`"#]],
    );
}

#[test]
fn the_map_supplies_what_we_lack() {
    let map = [
        ("list", "shop.list"),
        ("s1", "crm"),
        ("urlContext", "web.*"),
        ("agentKnowledgeDocumentStores", "docs.search"),
        ("gmail", "mail.send"),
        ("script", "code.run"),
        ("f1", "billing"),
        ("old_0", "code.*"),
        ("typo", "a.b"),
    ];
    check(
        tools(),
        &map,
        expect![[r#"
            authority: {"requiresApprovalFor":["crm.a.b"]}
            help: {"type":"agent","system":"The current date and time is {{ now }}.","tools":["shop.list","crm.a.b","web.*","docs.search"]}
            send: {"type":"tool","tool":"mail.send","arguments":{"to":["{{ question }}"],"text":"[draft] {{ help }}"}}
            script: {"type":"tool","tool":"code.run","arguments":{"q":"{{ question }}"}}
            sub: {"type":"call","agent":"billing","prompt":"Hi"}
            find: {"type":"notes"}
            chain: {"type":"tool","todo":"a `tool` step calls exactly one tool; map `chain=SERVER.TOOL`","tool":"code.*"}
            warning at help: the tool `currentDateTime` became a line with `{{ now }}` in `system`
            warning at help: `shop.list` does not get these settings of `requestsGet`: `requestsGetUrl`
            warning at find: this step searches the board's notes, not the document store
            error at chain: a `tool` step calls exactly one tool; map `chain=SERVER.TOOL`
            warning at the flow: the map's `typo` matches nothing"#]],
    );
}

#[test]
fn approval_is_never_asked_for_a_pattern() {
    let tools =
        json!([{"agentSelectedTool": "gmail", "agentSelectedToolRequiresHumanInput": true}]);
    let flow = flow(&[node("help", "agent", json!({"agentTools": tools}))], "");
    check(
        flow,
        &[("gmail", "mail.*")],
        expect![[r#"
            authority: {"requiresApprovalFor":["mail.*"]}
            help: {"type":"agent","todo":"approval needs one tool's name, not `mail.*`; map to SERVER.TOOL","memory":false,"tools":["mail.*"]}
            error at help: approval needs one tool's name, not `mail.*`; map to SERVER.TOOL"#]],
    );
}

#[test]
fn an_iteration_starts_at_the_children_that_no_sibling_leads_to() {
    let mut nodes = [
        node(
            "Item",
            "iteration",
            json!({"iterationInput": r#"<p>[{"a_b": 1},</p><p>{{question}}]</p>"#}),
        ),
        reply("two", "{{ $iteration }}"),
        reply("one", "{{$iteration.a_b}}"),
        reply("ONE", "after"),
    ];
    for (index, node) in nodes[..3].iter_mut().enumerate() {
        node["position"] = json!({"x": 10.4, "y": -20});
        node["parentNode"] = json!((index > 0).then_some("Item"));
    }
    check(
        flow(&nodes, "Item>ONE one>two"),
        &[],
        expect![[r#"
        item_2: {"type":"each","label":"Item","items":[{"a_b":1},"{{ question }}"],"do":"one","next":"one_2","at":[10,-20]}
        one: {"type":"reply","text":"{{ item.a_b }}","next":"two","at":[21,-40]}
        two: {"type":"reply","text":"{{ item }}","at":[21,-40]}
        one_2: {"type":"reply","label":"ONE","text":"after"}"#]],
    );
}

#[test]
fn a_broken_graph_stays_broken() {
    let nodes = [
        reply("A", r#"{{ nobody }} {{ $vars.x }} {{ file_attachment }} {{ now }} {{"a": 1}} {{"#),
        reply("b", "b"),
        node("c", "condition", json!({})),
    ];
    check(
        flow(&nodes, "A>b b>A b>gone b>a ghost>b c:4>b"),
        &[],
        expect![[r#"
            c: {"type":"condition","todo":"an edge leaves from a branch that the node does not have"}
            a: {"type":"reply","todo":"we lack the variable `$vars.x`; declare it in `state`, or keep a secret in the vault; we lack the variable `file_attachment`; have the caller send it in the message or a form","text":"{{ nobody }} {{ $vars.x }} {{ file_attachment }} \\{{ now }} \\{{\"a\": 1}} \\{{","next":"b"}
            b: {"type":"reply","text":"b","next":["a","gone","missing-a"]}
            error at the flow: an edge to `b` comes from `ghost`, which is no node
            error at c: an edge leaves from a branch that the node does not have
            error at a: we lack the variable `$vars.x`; declare it in `state`, or keep a secret in the vault
            error at a: we lack the variable `file_attachment`; have the caller send it in the message or a form
            warning at a: `now` was no variable there, so it stays text"#]],
    );
}

#[test]
fn rich_text_becomes_markdown_with_nothing_escaped() {
    let html = "<h2>Rules</h2><p>a_b [1] * &lt;x&gt;&nbsp;<em>so</em></p><p></p>\
        <ol><li><p><strong>One</strong><br>more</p><ul><li><p>deep</p></li></ul></li><li>Two</li></ol>\
        <pre><code>a\n  b</code></pre><p><a href=\"https://a.example\">here</a> <doc>x</doc></p>";
    let flow = flow(&[reply("a", html), reply("b", "<doc>a &amp;\n b</doc>")], "");
    check(
        flow,
        &[],
        expect![[r###"
        a: {"type":"reply","text":"## Rules\n\na_b [1] * <x> *so*\n\n1. **One**\n   more\n   - deep\n2. Two\n\n```\na\n  b\n```\n\nhere (https://a.example) <doc>x</doc>"}
        b: {"type":"reply","text":"<doc>a &amp;\n b</doc>"}"###]],
    );
}

#[test]
fn a_row_holds_its_flow_as_text() {
    let row = json!({"name": "Hi", "description": "", "flowData": flow(&[reply("a", "b")], "").to_string()});
    assert!(is_flow(&row) && is_flow(&review()));
    assert!(!is_flow(&json!({"flowData": "{"})) && !is_flow(&json!({"steps": {}})));
    check(
        row,
        &[],
        expect![[r#"
        name: "Hi"
        a: {"type":"reply","text":"b"}"#]],
    );
    check(
        json!([]),
        &[],
        expect!["error at the flow: this is no flow: it lacks `nodes` or `edges`"],
    );
}

#[test]
fn large_and_deep_input_is_converted() {
    let count = 20_000;
    let mut nodes: Vec<_> = iter::repeat_n(reply("same", "a"), count).collect();
    nodes[0]["parentNode"] = json!("same");
    for text in ["{{", "{{ a", "<ul><li>", "[", "{\"a\":"] {
        nodes.push(node("deep", "iteration", json!({"iterationInput": text.repeat(count)})));
    }
    let converted = convert(&flow(&nodes, ""), &Default::default());
    assert_eq!(converted.flow["steps"].as_object().unwrap().len(), nodes.len());
}

/// Replaces the value that a walk reaches after `countdown` others.
fn spoil(value: &mut Value, countdown: &mut isize, with: &Value) {
    *countdown -= 1;
    match value {
        _ if *countdown == -1 => *value = with.clone(),
        Value::Array(items) => items.iter_mut().for_each(|it| spoil(it, countdown, with)),
        Value::Object(members) => members.values_mut().for_each(|it| spoil(it, countdown, with)),
        _ => {}
    }
}

proptest! {
    #[test]
    fn malformed_input_never_panics(
        place in 0..170_isize,
        text in r#"(<p>|</p>|<a href=é>|</a>|<li>|<br>|</ol>|\{\{|\}\}|[ é"\\\[.$]|write){0,12}"#,
    ) {
        for with in [json!(text), json!(null), json!(-1e300), json!([[], 1]), json!({"a": true})] {
            for mut flow in [review(), requests(), tools()] {
                spoil(&mut flow, &mut place.clone(), &with);
                convert(&flow, &Default::default());
            }
        }
    }
}
