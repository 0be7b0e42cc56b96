//! The board through the native API. Its rules are tested through Lithos's tools.

use serde_json::{Value, json};

use crate::support::{Client, Reply, TestApp, assert_has, column, seconds, text, wait_until};

async fn create(client: &Client, task: Value) -> String {
    text(&client.post("/v1/tasks", task).await.expect(201)["id"])
}

async fn act(client: &Client, task: &str, verb: &str, body: Value) -> Reply {
    client.post(&format!("/v1/tasks/{}/{verb}", &task[..8]), body).await
}

/// The text under `key` in every item of a list, which is read one item to a page.
async fn walk(client: &Client, list: &str, key: &str) -> Vec<String> {
    let (mut found, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = client.get(&format!("{list}&limit=1&cursor={cursor}")).await.expect(200);
        let items = column(&page["items"], key);
        assert!(items.len() <= 1, "{page}");
        found.extend(items);
        let Some(next) = page["next"].as_str() else { return found };
        cursor = next.to_owned();
    }
}

#[tokio::test]
async fn a_task_goes_from_claimed_to_completed_and_back() {
    let app = TestApp::start().await;
    let (otter, heron) = (app.user("otter", "agent").await, app.user("heron", "agent").await);
    let dam = create(&otter, json!({ "title": "Dam", "tags": ["river"] })).await;
    let lodge = json!({ "title": "Lodge", "relation_type": "blocks" });
    let lodge = act(&otter, &dam, "spawn", lodge).await.expect(201);
    assert_eq!(
        (&lodge["tags"][0], &lodge["blockers"][0]["task_id"]),
        (&json!("river"), &json!(dam))
    );

    let claim = act(&otter, &dam, "claim", json!({})).await.expect(200)["claim"].take();
    let taken = act(&heron, &dam, "claim", json!({})).await.expect(409);
    assert_has(&taken, json!({ "code": "claim_failed", "holder": "otter" }));
    let renewed = act(&otter, &dam, "renew", json!({ "ttl_minutes": 5 })).await.expect(200);
    let until = json!({ "fence": claim["fence"], "expires_at": "2031-03-04T09:05:00.000Z" });
    assert_has(&renewed["claim"], until);
    act(&otter, &dam, "release", json!({})).await.expect(200);
    assert_eq!(act(&otter, &dam, "renew", json!({})).await.outcome(), "404 claim_not_found");

    let path = format!("/v1/tasks/{dam}");
    heron.send("PATCH", &path, r#"{"add_tags": ["wood"]}"#).await.expect(200);
    let done = act(&heron, &dam, "complete", json!({ "outcome": "Holds" })).await.expect(200);
    assert_has(&done, json!({ "task": { "outcome": "Holds" }, "unblocked": [lodge["id"]] }));
    assert_eq!(act(&heron, &dam, "cancel", json!({})).await.outcome(), "409 task_closed");
    let reopened = act(&otter, &dam, "reopen", json!({})).await.expect(200);
    assert_eq!(reopened["reblocked"], json!([lodge["id"]]));
    act(&otter, &dam, "cancel", json!({ "reason": "Drought" })).await.expect(200);
    let task =
        json!({ "status": "cancelled", "cancel_reason": "Drought", "tags": ["river", "wood"] });
    assert_has(&otter.get(&path).await.expect(200), task);
    assert_has(&otter.get("/v1/board").await.expect(200), json!({ "agents": 2, "open_tasks": 1 }));
}

#[tokio::test]
async fn lists_of_tasks_and_edges_are_filtered_and_paged() {
    let mut app = TestApp::start().await;
    let (otter, operator) = (app.user("otter", "agent").await, app.operator());
    let epic = create(&operator, json!({ "title": "E", "task_type": "epic" })).await;
    let metadata = json!({ "project": "pond", "phase": 2 });
    let a =
        create(&otter, json!({ "title": "A", "parent_task_id": epic, "metadata": metadata })).await;
    app.advance(seconds(60)).await;
    let b = create(&otter, json!({ "title": "B", "parent_task_id": a, "tags": ["x", "y"] })).await;
    let c = create(&otter, json!({ "title": "C", "tags": ["x"] })).await;
    let edge = format!("/v1/tasks/{a}/edges/blocks/{b}");
    let joined = otter.put(&edge, json!({ "metadata": { "why": "order" } })).await.expect(200);
    assert_has(&joined, json!({ "from": { "title": "A" }, "to": { "title": "B" } }));
    let back = otter.put(&format!("/v1/tasks/{b}/edges/blocks/{a}"), json!({})).await;
    assert_eq!(back.outcome(), "409 cycle");
    act(&otter, &a, "claim", json!({})).await.expect(200);
    act(&otter, &c, "complete", json!({})).await.expect(200);

    for (list, titles) in [
        ("?", "CBAE"),
        ("?status=open", "BAE"),
        ("?task_type=epic", "E"),
        ("?readiness=ready", "A"),
        ("?readiness=blocked", "B"),
        ("?created_by=otter", "CBA"),
        ("?claimed_by=otter", "A"),
        ("?project=pond", "A"),
        ("?tag=x&tag=y", "B"),
        ("?metadata_match={\"phase\":2}", "A"),
        ("?since=2031-03-04T09:00:30", "CB"),
        ("?resolved_since=2031-03-04", "C"),
        (&format!("/{epic}/children?"), "A"),
        (&format!("/{epic}/children?recursive=true"), "AB"),
        (&format!("/{epic}/children?status=completed"), ""),
    ] {
        assert_eq!(
            walk(&otter, &format!("/v1/tasks{list}"), "title").await.concat(),
            titles,
            "{list}"
        );
    }
    let edges = format!("/v1/tasks/{b}/edges?");
    assert_eq!(walk(&otter, &edges, "type").await, ["parent_child", "blocks"]);
    otter.delete(&edge).await.expect(200);
    assert_eq!(otter.delete(&edge).await.outcome(), "404 edge_not_found");
    assert_eq!(walk(&otter, &edges, "type").await, ["parent_child"]);
}

#[tokio::test]
async fn the_next_claim_waits_for_a_task_and_ends_with_its_connection_or_the_server() {
    let mut app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    assert_eq!(otter.post("/v1/claims/next", json!({})).await.outcome(), "204");
    let wait = || {
        let (otter, body) =
            (otter.clone(), json!({ "wait_seconds": 300, "tags": ["x"], "aspect": "review" }));
        tokio::spawn(async move { otter.post("/v1/claims/next", body).await })
    };
    let waiters = async |app: &TestApp, count| {
        wait_until("the waiters", async || app.metric("fleetbook_event_watchers").await == count)
            .await
    };

    let waiting = wait();
    waiters(&app, 1).await;
    create(&otter, json!({ "title": "Other" })).await;
    let task = create(&otter, json!({ "title": "Mine", "tags": ["x"] })).await;
    let claimed =
        json!({ "task": { "id": task }, "claim": { "agent": "otter", "aspect": "review" } });
    assert_has(&waiting.await.unwrap().expect(200), claimed);

    let abandoned = wait();
    waiters(&app, 1).await;
    abandoned.abort();
    waiters(&app, 0).await;

    let cut_short = wait();
    waiters(&app, 1).await;
    app.stop().await;
    assert_eq!(cut_short.await.unwrap().outcome(), "503 stopping");
}

#[tokio::test]
async fn notes_findings_and_the_access_log_lead_to_each_other() {
    let app = TestApp::start().await;
    let (otter, operator) = (app.user("otter", "agent").await, app.operator());
    let write = async |note| text(&otter.post("/v1/notes", note).await.expect(201)["id"]);
    let mud =
        write(json!({ "title": "Mud", "content": "Seals gaps.", "metadata": { "a": 1 } })).await;
    let dams = json!({ "title": "Dams", "content": "Use [[Mud]].", "tags": ["x"], "path": "how" });
    let dams = write(dams).await;
    let clash = otter.post("/v1/notes", json!({ "title": "mud", "content": "" })).await;
    assert_has(&clash.expect(409), json!({ "code": "slug_collision", "existing_id": mud }));

    let path = format!("/v1/notes/{}", &mud[..8]);
    let merged = otter.send("PATCH", &path, r#"{"metadata": {"b": 2}}"#).await.expect(200);
    assert_eq!(merged["metadata"], json!({ "a": 1, "b": 2 }));
    let replaced = otter.post("/v1/notes", json!({ "id": mud, "metadata": { "c": 3 } })).await;
    assert_eq!(replaced.expect(200)["metadata"], json!({ "c": 3 }));
    for (query, titles) in [
        ("author=otter", "MudDams"),
        ("tag=x", "Dams"),
        ("path_prefix=how/", "Dams"),
        ("title_contains=MU", "Mud"),
        ("metadata_match={\"c\":3}", "Mud"),
        ("since=2032-01-01", ""),
    ] {
        let found = walk(&otter, &format!("/v1/notes?{query}"), "title").await;
        assert_eq!(found.concat(), titles, "{query}");
    }

    otter.get(&format!("{path}?agent=heron")).await.expect(200);
    let reading = operator.get(&format!("{path}?agent=heron")).await.expect(200);
    assert_has(&reading, json!({ "content": "Seals gaps.", "read_count": 2 }));
    let log = format!("/v1/note-accesses?doc_id={}", &mud[..8]);
    assert_eq!(walk(&operator, &log, "agent_id").await, ["heron", "otter"]);

    let relations = otter.get(&format!("{path}/relations")).await.expect(200);
    assert_eq!(column(&relations["incoming"], "title"), ["Dams"]);
    let edge = json!({ "from_id": mud, "to_id": dams, "type": "supports", "weight": 0.5, "namespace": "n" });
    otter.put("/v1/note-edges", edge).await.expect(200);
    assert_eq!(walk(&otter, "/v1/note-edges?type=supports", "to_id").await, [dams]);

    let task = create(&otter, json!({ "title": "Dam" })).await;
    let first = json!({ "summary": "1", "knowledge_id": &mud[..8] });
    let first = act(&otter, &task, "findings", first).await.expect(201);
    act(&otter, &task, "findings", json!({ "summary": "2", "tags": ["leak"] })).await.expect(201);
    for (query, summaries) in [
        (format!("task_id={task}"), "12"),
        (format!("task_id={task}&since={}", text(&first["created_at"])), "2"),
        (format!("knowledge_id={mud}"), "1"),
        ("tag=leak".to_owned(), "2"),
    ] {
        let found = walk(&otter, &format!("/v1/findings?{query}"), "summary").await;
        assert_eq!(found.concat(), summaries, "{query}");
    }
    otter.delete(&path).await.expect(200);
    assert_eq!(otter.get(&path).await.outcome(), "404 note_not_found");
}

#[tokio::test]
async fn an_agents_key_acts_as_itself_and_other_keys_name_their_agent() {
    let mut app = TestApp::start().await;
    let (otter, pool) = (app.user("otter", "agent").await, app.user("pool", "shared").await);
    let operator = app.operator();
    let creator = async |client: &Client, query: &str| {
        let reply = client.post(&format!("/v1/tasks{query}"), json!({ "title": "T" })).await;
        reply.body["created_by"].as_str().map_or(reply.outcome(), str::to_owned)
    };
    assert_eq!(creator(&otter, "?agent=heron").await, "otter");
    assert_eq!(creator(&pool, "?agent=heron").await, "heron");
    assert_eq!(creator(&operator, "?agent=Heron").await, "Heron");
    assert_eq!(creator(&pool, "?agent=otter").await, "403 own_key_needed");
    assert_eq!(creator(&pool, "").await, "400 invalid_request");
    assert_eq!(creator(&operator, "?agnet=heron").await, "400 invalid_query");

    let merged = operator.post("/v1/agents/Heron/merge", json!({ "into": "heron" })).await;
    assert_eq!(merged.expect(200), json!({ "id": "Heron", "into": "heron" }));
    assert_eq!(creator(&pool, "?agent=Heron").await, "heron");
    let archived = operator.post("/v1/agents/heron/archive", json!({})).await.expect(200);
    assert_has(&archived, json!({ "id": "heron", "already_archived": false }));
    app.advance(seconds(60)).await;
    for (idle_seconds, dry_run, ids, left) in [
        (61, false, json!([]), 1),
        (60, true, json!(["otter"]), 1),
        (60, false, json!(["otter"]), 0),
    ] {
        let body = json!({ "idle_seconds": idle_seconds, "dry_run": dry_run });
        assert_eq!(
            operator.post("/v1/board/archive-idle", body).await.expect(200)["archived"],
            ids
        );
        assert_eq!(app.find("").await.len(), left);
    }
}

#[tokio::test]
async fn a_repeated_write_gets_its_first_reply_unless_another_agent_is_named() {
    let app = TestApp::start().await;
    let operator = app.operator();
    let task = create(&operator, json!({ "title": "Dam" })).await;
    let note = operator.post("/v1/notes", json!({ "title": "Mud", "content": "" })).await;
    let note = text(&note.expect(201)["id"]);
    let writes = [
        ("POST", "/v1/claims/next".to_owned(), ""),
        ("POST", "/v1/tasks".to_owned(), r#"{"title": "Lodge"}"#),
        ("POST", format!("/v1/tasks/{task}/findings"), r#"{"summary": "Leaks"}"#),
        ("POST", format!("/v1/tasks/{task}/complete"), ""),
        ("PATCH", format!("/v1/notes/{note}"), r#"{"content": "Wet"}"#),
        ("DELETE", format!("/v1/notes/{}", &note[..8]), ""),
    ];
    for (method, path, body) in writes {
        let client = operator.header("idempotency-key", &format!("{method}{path}"));
        let send = async |agent| client.send(method, &format!("{path}?agent={agent}"), body).await;
        let (first, cursor) = (send("otter").await, app.cursor().await);
        assert!([200, 201].contains(&first.status), "{}", first.text);
        assert_eq!(send("otter").await.expect(first.status), first.body, "{path}");
        assert_eq!(app.cursor().await, cursor, "{path}");
        assert_eq!(send("heron").await.outcome(), "409 idempotency_mismatch", "{path}");
    }
}

#[tokio::test]
async fn a_fault_in_a_request_is_refused_by_name_and_changes_nothing() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    let task = create(&otter, json!({ "title": "Dam" })).await;
    let before = app.cursor().await;
    for (request, detail) in [
        (r#"POST tasks {"titel":"T"}"#, "unknown key: `titel`"),
        (r#"POST tasks {"title":"T","dependsOn":[]}"#, "(did you mean `depends_on`?)"),
        (
            r#"POST tasks {"tags":["a",1],"metadata":3}"#,
            "`tags[1]` must be text; `metadata` must be an object; `title` is required",
        ),
        (r#"POST tasks ["T"]"#, "must be an object, not a list"),
        (r#"POST tasks {"title":"T","task_type":"chore"}"#, "one of: task, epic, gate"),
        (r#"POST tasks/ID/claim {"agent":"heron"}"#, "unknown key: `agent`"),
        (r#"POST tasks/ID/reopen {"reason":"r"}"#, "unknown key: `reason`"),
        (r#"POST claims/next {"wait_second":1}"#, "(did you mean `wait_seconds`?)"),
        (r#"POST claims/next {"wait_seconds":301}"#, "must be at most 300"),
        (r#"POST claims/next {"ttl_minutes":"5"}"#, "`ttl_minutes` must be a whole number"),
        (r#"PATCH notes/ID {"id":"other"}"#, "`id` must be left out"),
        ("PUT tasks/ID/edges/block/ID {}", "one of: blocks, parent_child"),
        ("GET tasks/abc ", "its first 6 or more characters"),
        ("GET tasks?status=done ", "status"),
        ("GET tasks?since=yesterday ", "`since` must be an ISO 8601 time"),
        ("GET tasks?metadata_match=phase ", "expected a JSON object"),
        ("GET tasks?cursor=x ", "`cursor` must be one that this list gave"),
        ("GET findings ", "a note or a tag is required"),
    ] {
        let [method, path, body] = request.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let reply = otter.send(method, &format!("/v1/{}", path.replace("ID", &task)), body).await;
        assert!(text(&reply.expect(400)["detail"]).contains(detail), "{request}: {}", reply.text);
    }
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn a_merge_outlasts_neither_its_heir_nor_a_card_and_hides_no_stopped_agent() {
    let app = TestApp::start().await;
    let shared = app.user("tools", "shared").await;
    for id in ["Otter", "Mink", "otter", "stoat"] {
        app.register(id).await;
    }
    let merge = async |id: &str| {
        shared.post(&format!("/v1/agents/{id}/merge?agent=otter"), json!({ "into": "otter" })).await
    };
    let author = async |id: &str| {
        let path = format!("/v1/tasks?agent={id}");
        app.operator().post(&path, json!({ "title": "Dig" })).await.expect(201)["created_by"].take()
    };
    let stop = json!({ "scope": "agent", "target": "stoat" });
    app.operator().post("/v1/switches", stop).await.expect(200);
    assert_eq!(merge("stoat").await.outcome(), "403 stopped");
    for id in ["Otter", "Mink"] {
        merge(id).await.expect(200);
        assert_eq!(author(id).await, "otter");
    }

    app.card_put(json!({ "id": "Mink" })).await;
    assert_eq!(author("Mink").await, "Mink");
    app.register("lutra").await;
    let onward = json!({ "into": "lutra" });
    shared.post("/v1/agents/otter/merge?agent=lutra", onward).await.expect(200);
    for (removed, heir) in [("otter", "lutra"), ("lutra", "Otter")] {
        app.operator().delete(&format!("/v1/agents/{removed}")).await.expect(200);
        app.register(removed).await;
        assert_eq!(author("Otter").await, heir);
    }
}
