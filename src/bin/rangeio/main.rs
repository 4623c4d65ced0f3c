//! The `rangeio` command.

mod arrow_stream;
mod blocks;
mod cat;
mod count;
mod failure;
mod flags;
mod format;
mod limits;
mod log;
mod meta;
mod output;
mod parquet;
mod schema;
mod schema_file;
mod signals;
mod splits;
mod text_file;
mod verify;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::{Failure, Outcome};

/// Reads Avro container files, whole or by byte range, and keeps a partitioned log of messages.
///
/// Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but damage was skipped.
#[derive(Parser)]
#[command(name = "rangeio", version)]
enum Command {
    /// Print records as JSON, Arrow or Parquet
    Cat(cat::Cat),
    /// Count records, checking each
    Count(count::Count),
    /// Print the schema that records are read with
    Schema(schema::Schema),
    /// Print a file's codec, sync marker and metadata
    Meta(meta::Meta),
    /// List a file's blocks
    Blocks(blocks::Blocks),
    /// List byte ranges that can be read independently
    Splits(splits::Splits),
    /// Decode everything and report all damage
    Verify(verify::Verify),
    /// Write to and read from a partitioned log, in a file, on Kafka or on Pub/Sub Lite
    #[command(subcommand)]
    Log(log::LogCommand),
}

impl Command {
    fn run(self) -> Result<Outcome, Failure> {
        match self {
            Self::Cat(command) => command.run(),
            Self::Count(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Meta(command) => command.run(),
            Self::Blocks(command) => command.run(),
            Self::Splits(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Log(command) => command.run(),
        }
    }
}

fn main() -> ExitCode {
    signals::fail_writes_past_the_size_limit();
    let command = Command::try_parse().unwrap_or_else(|error| {
        let is_for_log = std::env::args_os().nth(1).is_some_and(|word| word == "log");
        if is_for_log { log::without_strays(error) } else { error }.exit()
    });
    failure::exit_code(command.run())
}
