//! Runtime manifests: their digest and fields, and whom they bind.

use serde_json::{Value, json};

use super::{BASE, beat, get, issues, register};
use crate::support::{Client, Reply, TestApp, manifest};

const FIELD: &str = "providerRuntimeManifest";

async fn offer(client: &Client, id: &str, manifest: &Value) -> Reply {
    register(client, id, json!({ FIELD: manifest })).await
}

/// The issues with a manifest, with their paths from inside it.
async fn faults(app: &TestApp, manifest: &Value) -> Vec<String> {
    let found = issues(&offer(&app.operator(), "otter", manifest).await);
    found.iter().map(|issue| issue.replace(&format!("{FIELD}."), "")).collect()
}

/// A signed manifest with `value` at a JSON pointer.
fn with(pointer: &str, value: Value) -> Value {
    manifest::edited(|manifest| *manifest.pointer_mut(pointer).unwrap() = value)
}

#[tokio::test]
async fn the_digest_ignores_order_and_repeats_but_the_stored_manifest_keeps_them() {
    let app = TestApp::start().await;
    // Punctuation sorts before digits and letters, and case matters only in a tie.
    let sorted = json!(["beta", "Über", "w_1", "w-1", "W-1", "w:1", "w.1", "w/1", "w1", "Yarn"]);
    let mut manifest = with("/models", sorted);
    manifest["models"] =
        json!(["w1", "Yarn", "W-1", "w/1", "w.1", "beta", "w-1", "w:1", "w1", "w_1", "Über"]);
    manifest["capabilities"].as_array_mut().unwrap().reverse();
    let backwards: Value = manifest.as_object().unwrap().clone().into_iter().rev().collect();
    assert_eq!(offer(&app.operator(), "otter", &backwards).await.data(201)[FIELD], manifest);

    manifest["probe"]["diagnostics"].as_array_mut().unwrap().reverse();
    assert_eq!(faults(&app, &manifest).await, ["custom digest"]);
}

#[tokio::test]
async fn text_is_trimmed_before_the_digest_and_a_build_is_optional() {
    let app = TestApp::start().await;
    let mut padded = manifest::sound();
    padded["adapter"] = "\u{feff}loom-shell\n".into();
    assert_eq!(offer(&app.operator(), "otter", &padded).await.data(201)[FIELD], manifest::sound());
    assert_eq!(faults(&app, &with("/adapter", json!(" loom-shell"))).await, ["custom digest"]);

    let unbuilt = manifest::edited(|manifest| {
        drop(manifest.as_object_mut().unwrap().shift_remove("providerBuild"))
    });
    assert_eq!(offer(&app.operator(), "otter", &unbuilt).await.data(201)[FIELD], unbuilt);
}

#[tokio::test]
async fn each_field_has_its_form() {
    let app = TestApp::start().await;
    for (pointer, value, issue) in [
        ("/schemaVersion", json!("provider-runtime-manifest/v0"), "invalid_value schemaVersion"),
        ("/probeRevision", json!(0), "too_small probeRevision"),
        ("/probeRevision", json!(17), "too_big probeRevision"),
        ("/probeRevision", json!(2.5), "invalid_type probeRevision"),
        ("/provider", json!("4loom"), "invalid_format provider"),
        ("/providerVersion", json!("  "), "too_small providerVersion"),
        ("/capabilities/3/id", json!("Run.fast"), "invalid_format capabilities.3.id"),
        ("/capabilities/3/state", json!("yes"), "invalid_value capabilities.3.state"),
        ("/probe/probedAt", json!("2031-02-28T10:00:00+01:00"), "invalid_format probe.probedAt"),
        ("/probe/probedAt", json!("2031-02-29T10:00:00Z"), "invalid_format probe.probedAt"),
        ("/probe/probedAt", json!("2031-02-28T23:59:60Z"), "invalid_format probe.probedAt"),
        ("/probe/diagnostics", json!(vec!["ok"; 33]), "too_big probe.diagnostics"),
    ] {
        assert_eq!(faults(&app, &with(pointer, value)).await, [issue]);
    }
    let extra = manifest::edited(|manifest| {
        manifest["probe"]["took"] = 3.into();
        manifest["signed"] = true.into();
    });
    assert_eq!(
        faults(&app, &extra).await,
        ["unrecognized_keys probe".to_owned(), format!("unrecognized_keys {FIELD}")]
    );
    assert_eq!(get(&app.operator(), "").await, json!([]));

    for (pointer, value) in [
        ("/probeRevision", json!(1)),
        ("/probeRevision", json!(16)),
        ("/probe/diagnostics", json!(vec!["ok"; 32])),
    ] {
        offer(&app.operator(), "otter", &with(pointer, value)).await.expect(201);
    }
}

#[tokio::test]
async fn the_inventory_may_be_longer_but_never_short_or_repeated() {
    let app = TestApp::start().await;
    let longer = manifest::edited(|manifest| {
        let extra = json!({ "id": "zz.own", "state": "unknown", "source": "host-enforced", "reason": "ours" });
        manifest["capabilities"].as_array_mut().unwrap().push(extra);
    });
    offer(&app.operator(), "otter", &longer).await.expect(201);

    let mut spoilt = manifest::sound();
    spoilt["capabilities"][1] = spoilt["capabilities"][0].clone();
    spoilt["probe"]["source"] = "secret=abc".into();
    assert_eq!(
        faults(&app, &spoilt).await,
        ["custom capabilities.1.id", "custom capabilities", "custom digest", "custom probe.source"]
    );
}

#[tokio::test]
async fn text_that_looks_like_a_credential_is_refused_and_not_echoed() {
    let app = TestApp::start().await;
    for (pointer, secret) in [
        ("/providerVersion", "4.0 Password = marmalade"),
        ("/providerBuild", "sk-marmalade-123"),
        ("/probe/source", "bearer\tmarmalade"),
        ("/probe/diagnostics/1", "sent api_key:marmalade"),
        ("/capabilities/38/reason", "github_pat_marmalade123"),
    ] {
        let manifest = with(pointer, json!(secret));
        assert_eq!(
            faults(&app, &manifest).await,
            [format!("custom {}", pointer[1..].replace('/', "."))]
        );
        assert!(!offer(&app.operator(), "otter", &manifest).await.text.contains("marmalade"));
    }
    let harmless =
        json!(["secret=[REDACTED]", "bearer [REDACTED]", "passwords: 2", "disk-0123456789abcdef"]);
    offer(&app.operator(), "otter", &with("/probe/diagnostics", harmless)).await.expect(201);
    offer(&app.operator(), "otter", &with("/models", json!(["token=model"]))).await.expect(201);
}

#[tokio::test]
async fn a_manifest_goes_when_a_registration_names_another_runtime() {
    let app = TestApp::start().await;
    let operator = app.operator();
    for (change, is_kept) in [
        (json!({}), true),
        (json!({ "provider": "LOOM ", "model": " Warp", "version": " r2" }), true),
        (json!({ "provider": "spindle" }), false),
        (json!({ "model": "weft" }), false),
        (json!({ "version": "R2" }), false),
        (json!({ "model": "weft", FIELD: manifest::sound() }), true),
    ] {
        let first = json!({ "provider": "loom", "model": "warp", "version": "r2", FIELD: manifest::sound() });
        register(&operator, "otter", first).await.expect(201);
        let record = register(&operator, "otter", change.clone()).await.data(201);
        assert_eq!(record.get(FIELD).is_some(), is_kept, "{change}");
    }
    offer(&operator, "mink", &manifest::sound()).await.expect(201);
    assert_eq!(
        register(&operator, "mink", json!({ "model": "warp" })).await.data(201).get(FIELD),
        None
    );
}

#[tokio::test]
async fn a_heartbeat_replaces_a_manifest_only_with_a_sound_one() {
    let app = TestApp::start().await;
    let (operator, newer) = (app.operator(), with("/providerVersion", json!("4.1.0")));
    offer(&operator, "otter", &manifest::sound()).await.expect(201);
    assert_eq!(beat(&operator, "otter", json!({ FIELD: newer })).await.data(200)[FIELD], newer);

    let mut forged = newer.clone();
    forged["providerVersion"] = "5".into();
    assert_eq!(
        issues(&beat(&operator, "otter", json!({ FIELD: forged })).await),
        [format!("custom {FIELD}.digest")]
    );
    assert_eq!(beat(&operator, "otter", json!({ "status": "idle" })).await.data(200)[FIELD], newer);
}

#[tokio::test]
async fn a_manifest_binds_a_record_to_the_key_of_the_same_name_until_it_is_dropped() {
    let app = TestApp::with_guests().await;
    let (namesake, other) = (app.user(" OTTER", "shared").await, app.user("mink", "shared").await);
    let (evidence, path) = (json!({ FIELD: manifest::sound() }), format!("{BASE}/otter"));
    let refused = beat(&other, "otter", evidence.clone()).await;
    assert_eq!(
        refused.expect(403)["error"]["details"],
        json!({ "required": ["telemetry:write", "matching-agent-identity-or-agent:write"] })
    );

    register(&other, "otter", json!({ "model": "warp", "sessionKey": "hush" })).await.expect(201);
    beat(&namesake, "otter", evidence.clone()).await.expect(200);
    for client in [&other, &app.anonymous()] {
        for reply in [
            register(client, "stoat", evidence.clone()).await,
            register(client, "otter", json!({ "model": "weft" })).await,
            beat(client, "otter", json!({})).await,
            client.delete(&path).await,
        ] {
            assert_eq!(reply.outcome(), "403 FORBIDDEN");
        }
        assert_eq!(client.beat("otter", json!({})).await.outcome(), "403 manifest_bound");
        assert_eq!(get(client, "/otter").await.get("sessionKey"), None);
    }
    beat(&app.operator(), "otter", json!({})).await.expect(200);

    register(&namesake, "otter", json!({ "model": "weft" })).await.expect(201);
    other.delete(&path).await.expect(200);
}
