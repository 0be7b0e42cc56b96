//! A flow's drafts and versions, and its slug.

use serde_json::json;

use super::{import, saying};
use crate::support::{Home, Peer, assert_contains, column};

#[tokio::test]
async fn a_flow_is_drafted_published_rolled_back_exported_and_deleted() {
    let home = Home::new();
    let server = home.serve("").await;
    let run = async |line| home.run(line).await.expect(0);
    let printed = import(&home, "greeter", saying("Hello"), "").await.expect(0);
    let canvas = printed.strip_prefix("greeter  ").unwrap();
    assert_contains(&run("agent greeter").await, &format!("Canvas          {canvas}"));
    assert_contains(&run("flow show greeter").await, &format!("{canvas}Steps\n  say (reply)\n"));

    import(&home, "next", saying("Ahoy"), "--into greeter --draft").await.expect(0);
    assert_contains(&run("flow list").await, "greeter  version 1, and a draft");
    assert_eq!(run("call greeter Hi").await, "Hello\n");
    assert_eq!(run("call greeter Hi --draft").await, "Ahoy\n");
    assert_eq!(run("flow publish greeter").await, "Callers of `greeter` get version 2.\n");
    assert_eq!(run("call greeter Hi").await, "Ahoy\n");

    home.run("flow rollback greeter 9").await.expect_error(1, "no version 9");
    assert_eq!(run("flow rollback greeter 1").await, "Callers of `greeter` get version 1.\n");
    assert_contains(&run("flow versions greeter").await, "\n1        in force");
    assert_eq!(run("call greeter Hi").await, "Hello\n");

    home.write("copy.yaml", run("flow export greeter").await);
    let copy = home.run("flow import copy.yaml --json").await.json(0);
    assert_eq!(copy["flow"], home.run("flow export greeter --json").await.json(0));
    run("flow delete greeter").await;
    assert_eq!(column(&home.run("flow list --json").await.json(0), "slug"), ["greeter-1"]);
    assert_eq!(server.operator.status("/v1/agents/greeter").await, 404);
}

#[tokio::test]
async fn a_slug_passes_to_code_and_back_as_the_command_says() {
    let home = Home::new();
    let server = home.serve("").await;
    import(&home, "greeter", saying("Drawn"), "").await.expect(0);
    let mut code = Peer::agent(&server.operator, "otter", json!({})).await;
    let undo = async |said: &str| home.run(said.split_once("To undo: fleetbook").unwrap().1).await;

    let handed = home.run("slug greeter otter").await.expect(0);
    assert_contains(&handed, "is now called `greeter-1`");
    let call = home.start("call greeter Hi");
    code.next().await.answer("Coded").await;
    assert_eq!(call.finish().await.expect(0), "Coded\n");
    undo(&handed).await.expect(0);
    assert_eq!(home.run("call greeter Hi").await.expect(0), "Drawn\n");

    undo(&home.run("slug unused otter").await.expect(0)).await.expect(0);
    assert_eq!(server.operator.agent("otter").await["slug"], "otter");
    assert_eq!(home.run("slug greeter otter --json").await.json(0)["former"]["slug"], "greeter-1");
    home.run("slug 'No Slug' otter").await.expect_error(1, "a-z");
}
