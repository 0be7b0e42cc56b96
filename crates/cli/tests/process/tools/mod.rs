//! The tool gateway's commands, and the programs behind it.

mod allow;
mod commands;
mod import;
mod programs;

use std::fs;

use crate::support::{Home, Outcome, Server};

const SHOP: &str = "[servers.shop]\ncommand = \"sh\"\nargs = [\"server.sh\"]\n";

/// A fleet with the server `shop`, and `otter`, who may use one of its tools.
fn shop() -> Home {
    let home = Home::new();
    home.write("fleet/server.sh", include_str!("server.sh"));
    home.write("fleet/about", "Says hello");
    home.write("fleet/fleetbook.toml", SHOP);
    home.write("fleet/otter.json", r#"{"id": "otter", "allowedTools": ["shop.greet"]}"#);
    home
}

/// Returns once `shop` has listed its tools.
async fn serve(home: &Home, arguments: &str) -> Server {
    let server = home.serve(&format!("fleet --no-reload {arguments}")).await;
    home.run("server probe shop").await.expect(0);
    server
}

/// With a key that was given, and so is not asked to confirm.
async fn operate(home: &Home, line: &str) -> Outcome {
    home.run_with_key(&home.operator_key(), line).await
}

fn read(home: &Home, relative: &str) -> String {
    fs::read_to_string(home.path(relative)).unwrap()
}
