//! The example fleet, which the commands in `examples/README.md` run on.

use std::{fs, path::Path};

use super::{Home, Server};

impl Home {
    /// Serves a copy of `examples/fleet`, which is in `fleet`.
    pub async fn serve_example(&self) -> Server {
        self.copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/fleet"), "fleet");
        self.serve("fleet").await
    }

    fn copy(&self, from: &Path, to: &str) {
        if from.is_file() {
            return self.write(to, fs::read_to_string(from).unwrap());
        }
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            self.copy(&entry.path(), &format!("{to}/{}", entry.file_name().display()));
        }
    }

    /// Sends a refund that is above its sender's ceiling, and returns the approval's id.
    pub async fn escalate(&self, more: &str) -> String {
        let line = "send --json --as refunds --to bookkeeper --subtype refund.issued --amount 200";
        self.run(&format!("{line} {more}")).await.json(0)["approval"].as_i64().unwrap().to_string()
    }
}
