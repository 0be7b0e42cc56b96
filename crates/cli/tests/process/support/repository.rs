//! A git repository for missions to work in.

use std::process::Command;

use super::Home;

impl Home {
    /// Makes `shop`, with a README in its one commit.
    pub fn shop_create(&self) {
        self.write("shop/README.md", "# Shop\n");
        self.git("init");
        self.git("add .");
        self.git("-c user.name=test -c user.email=test@example.com commit --message Start");
    }

    /// What git prints in `shop`.
    pub fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(line.split(' ')).current_dir(self.path("shop"));
        let output = git.env_clear().envs(self.environment()).output().unwrap();
        assert!(output.status.success(), "git {line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}
