//! The `rangeio` command.

fn main() -> std::process::ExitCode {
    rangeio_command::run(std::env::args_os().collect()).into()
}
