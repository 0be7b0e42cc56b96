//! Desktop clients' lists of MCP servers. Nothing here is started or dialled.

use expect_test::expect;
use fleetbook_formats::mcp_config::{ClientConfig, Fleet};
use serde_json::json;

use crate::folder;

/// What becomes of each entry, the credentials and the tables.
fn plan(name: &str, contents: impl AsRef<[u8]>, settings: &str) -> Result<String, String> {
    let folder = folder(&[(name, contents)]);
    let hidden = |text: String| text.replace(folder.path().to_str().unwrap(), "");
    let fleet = Fleet {
        url: "http://fleet.invalid",
        settings,
        servers: Default::default(),
        credentials: ["taken".to_owned()].into(),
    };
    let lookup = |name: &str| (name == "SET").then(|| "from-outside".to_owned());
    let config = ClientConfig::read(&folder.path().join(name)).map_err(hidden)?;
    let plan = config.plan(fleet, &lookup)?;
    let lines = plan.lines.iter().map(|line| format!("{}\n", json!(line)));
    let credentials =
        plan.credentials.iter().map(|it| format!("{} {} {:?}\n", it.name, it.origin, it.secrets.0));
    Ok(hidden(lines.chain(credentials).collect::<String>() + &plan.tables))
}

#[test]
fn secrets_leave_the_file_wherever_they_stand() {
    let config = json!({ "mcpServers": {
        "taken": {
            "command": "db",
            "args": ["--api-key", "one", "--token=two", "postgres://u:three@db.invalid/x", "--key-file", "/k"],
            "env": { "GITHUB_PAT": "four", "X": "ghp_0123456789abcdef", "PATH": "/bin", "MAX_TOKENS": 9, "USE_AUTH": true, "API_KEY": "" },
        },
        "far": { "serverUrl": "https://far.invalid/sse", "headers": { "Authorization": "Bearer ${env:SET}", "X-Org": "six" } },
        "proxy": { "command": "proxy", "args": ["--no-auth", "${PWD:-/}", "X:${OWN}"], "env": { "OWN": "x" } },
        "unset": { "command": "proxy", "env": { "OWN": "${OWN}" } },
        "keyed": { "url": "https://far.invalid/mcp?api_key=seven" },
        "pem": { "command": "sign", "env": { "PRIVATE_KEY": "a\nb" } },
    } });
    expect![[r#"
        {"name":"taken","outcome":"added","slug":"taken","secrets":["argument-2","argument-3","argument-4","GITHUB_PAT","X"],"left_out":[]}
        {"name":"far","outcome":"added","slug":"far","secrets":["authorization","x-org"],"left_out":[]}
        {"name":"proxy","outcome":"added","slug":"proxy","secrets":[],"left_out":[]}
        {"name":"unset","outcome":"skipped","reason":"`${OWN}` has no value here"}
        {"name":"keyed","outcome":"skipped","reason":"its URL holds a secret, and the vault fills in only headers"}
        {"name":"pem","outcome":"skipped","reason":"its secret `PRIVATE_KEY` is not one line of ASCII text"}
        taken-2 program:taken [("argument-2", "one"), ("argument-3", "--token=two"), ("argument-4", "postgres://u:three@db.invalid/x"), ("GITHUB_PAT", "four"), ("X", "ghp_0123456789abcdef")]
        far https://far.invalid/sse [("authorization", "from-outside"), ("x-org", "six")]
        [servers.taken]
        command = "db"
        args = ["--api-key", { credential = "taken-2", field = "argument-2" }, { credential = "taken-2", field = "argument-3" }, { credential = "taken-2", field = "argument-4" }, "--key-file", "/k"]
        env = { API_KEY = "", GITHUB_PAT = { credential = "taken-2", field = "GITHUB_PAT" }, MAX_TOKENS = "9", PATH = "/bin", USE_AUTH = "true", X = { credential = "taken-2", field = "X" } }

        [servers.far]
        url = "https://far.invalid/sse"
        transport = "sse"
        auth = [{ credential = "far", field = "authorization", type = "bearer" }, { credential = "far", field = "x-org", name = "X-Org", type = "header" }]

        [servers.proxy]
        command = "proxy"
        args = ["--no-auth", "/", "X:${OWN}"]
        env = { OWN = "x" }
    "#]].assert_eq(&plan("c.json", config.to_string(), "").unwrap());
}

#[test]
fn entries_are_renamed_skipped_or_found() {
    let config = r#"{
        // VS Code's form
        "servers": {
            "My Git": { "type": "stdio", "command": "git-mcp", "args": ["${workspaceFolder}", "${UNSET:-x}"], "timeout": 5, },
            "my_git": { "command": "git-mcp", "args": ["${workspaceFolder}", "x"] },
            "old": { "type": "http", "url": "https://old.invalid/sse" },
            "docs": { "url": "https://other.invalid/" },
            "off": { "command": "x", "disabled": true },
            "asks": { "command": "x", "env": { "A": "${input:a}" } },
            "us": { "command": "/usr/bin/fleetbook", "args": ["mcp"] },
            "socket": { "type": "ws", "url": "ws://far.invalid/" },
            "odd": { "url": "far.invalid" },
        },
    }"#;
    let settings =
        "[servers.old]\nurl = 'https://old.invalid/sse'\n[servers.docs]\ncommand = 'docs'\n";
    expect![[r#"
        {"name":"My Git","outcome":"added","slug":"my-git","secrets":[],"left_out":["timeout"]}
        {"name":"my_git","outcome":"added","slug":"my-git-2","secrets":[],"left_out":[]}
        {"name":"old","outcome":"present","slug":"old"}
        {"name":"docs","outcome":"added","slug":"docs-2","secrets":[],"left_out":[]}
        {"name":"off","outcome":"skipped","reason":"it is disabled"}
        {"name":"asks","outcome":"skipped","reason":"`${input:a}` has no value here"}
        {"name":"us","outcome":"skipped","reason":"it is Fleetbook itself"}
        {"name":"socket","outcome":"skipped","reason":"the type `ws` is unknown, or does not fit the rest"}
        {"name":"odd","outcome":"skipped","reason":"`url` must be an http or https URL"}

        [servers.my-git]
        command = "git-mcp"
        args = ["/app", "x"]
        cwd = "/app"

        [servers.my-git-2]
        command = "git-mcp"
        args = ["/app", "x"]
        cwd = "/app"

        [servers.docs-2]
        url = "https://other.invalid/"
    "#]].assert_eq(&plan("app/.vscode/mcp.json", config, settings).unwrap());
}

#[test]
fn claude_codes_projects_are_read_in_any_encoding() {
    let config = r#"{"projects": {"/work": {"mcpServers": {"é": {"command": "é"}}}, "/x": {}}}"#;
    let marked = format!("\u{feff}{config}");
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [config.as_bytes(), marked.as_bytes(), &wide] {
        let plan = plan(".claude.json", contents, "").unwrap();
        assert!(plan.ends_with("[servers.e]\ncommand = \"é\"\ncwd = \"/work\"\n"), "{plan}");
    }
}

#[test]
fn a_fault_in_either_file_is_placed() {
    let good = r#"{"mcpServers": {"a": {"command": "a"}}}"#;
    let cases = [
        ("{\n\"mcpServers\": [", ""),
        ("{}", ""),
        (r#"{"servers": []}"#, ""),
        (good, "\n[servers.a]\n"),
        (good, "servers = {}\n"),
    ];
    let errors = cases.map(|(config, settings)| plan("c.json", config, settings).unwrap_err());
    expect![[r#"
        /c.json:2: invalid JSON: EOF while parsing a list
        /c.json has neither `mcpServers` nor `servers`
        /c.json:1: `servers` must be an object, not a list
        fleetbook.toml:2: `servers.a.url` is required for the transport streamable-http
        fleetbook.toml cannot take more `[servers.SLUG]`: invalid TOML: cannot extend value of type inline table with a dotted key"#]].assert_eq(&errors.join("\n"));
}
