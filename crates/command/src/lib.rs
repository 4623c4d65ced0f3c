//! The `rangeio` command, for the program of that name and for the Python package. This crate has no API of its own.

mod blocks;
mod cat;
mod completions;
mod convert;
mod count;
mod failure;
mod flags;
mod info;
mod limits;
mod log;
mod meta;
mod output;
mod parallel;
mod schema;
mod signals;
mod splits;
mod stdout;
mod text_file;
mod verify;
mod watch;
mod words;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use crate::failure::{Failure, Outcome};

/// Reads and converts Avro container files, whole or by byte range, and keeps a partitioned log of messages.
///
/// Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but damage was skipped.
#[derive(Parser)]
#[command(name = "rangeio", version)]
enum Command {
    /// Sum up a file or a lake: sizes, codecs, schemas and partitions
    Info(info::Info),
    /// Print records, as JSON unless another format is asked for
    Cat(cat::Cat),
    /// Convert, repair or compact files, into one file or a folder
    ///
    /// Unlike cat, it merges the files' schemas, keeps their key=value partitions, and compresses Parquet with zstd.
    /// Avro keeps the input's codec. A folder is written as Avro unless --format says otherwise.
    Convert(convert::Convert),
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
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> Result<Outcome, Failure> {
        match self {
            Self::Info(command) => command.run(),
            Self::Cat(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Count(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Meta(command) => command.run(),
            Self::Blocks(command) => command.run(),
            Self::Splits(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Log(command) => command.run(),
            Self::Completions(command) => command.run(Self::command()),
        }
    }
}

/// Gives the exit status, unless it ends the process itself. The first word is the program's name.
#[doc(hidden)]
pub fn run(words: Vec<OsString>) -> u8 {
    signals::fail_writes_past_the_size_limit();
    let command = Command::try_parse_from(&words).unwrap_or_else(|error| {
        let is_for_log = words.get(1).is_some_and(|word| word == "log");
        if is_for_log { log::without_strays(error) } else { error }.exit()
    });
    let ending = command.run();
    signals::wait_if_stopped();
    failure::exit_code(ending)
}
