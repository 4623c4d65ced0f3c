//! The `rangeio` command.

mod blocks;
mod cat;
mod count;
mod failure;
mod flags;
mod log;
mod meta;
mod output;
mod parquet;
mod schema;
mod signals;
mod splits;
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

/// The Arrow and Parquet writers recurse over the schema. The stack is only reserved, not used.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let command = Command::parse();
    failure::exit_code(stacker::grow(STACK_BYTES, || command.run()))
}
