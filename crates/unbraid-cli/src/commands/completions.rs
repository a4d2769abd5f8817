//! `unbraid completions`.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;
use unbraid::Result;

/// Print a script that makes a shell complete unbraid's options
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator panics if a write fails, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "unbraid", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
