//! The `unbraid` command.

fn main() -> std::process::ExitCode {
    unbraid_cli::run(std::env::args_os()).into()
}
