//! `fleetbook completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will load the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    // The generator panics if it cannot write, so it is not given a pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut crate::Arguments::command(),
        "fleetbook",
        &mut script,
    );
    output::print(&String::from_utf8(script)?)
}
