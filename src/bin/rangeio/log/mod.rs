//! `rangeio log`

mod admin;
mod copy;
mod export;
mod flags;
mod import;
mod json;
mod read;
mod stop;
mod write;

use clap::Subcommand;

pub(crate) use self::flags::without_strays;
use crate::failure::{Failure, Outcome};

#[derive(Subcommand)]
pub(crate) enum LogCommand {
    /// Create a topic and its subscriptions, unless they exist
    Create(admin::Create),
    /// Publish JSON lines from standard input
    Write(write::Write),
    /// Print a subscription's messages as JSON lines; only --commit moves the cursors
    Read(read::Read),
    /// Print each partition's cursor, head and backlog
    Status(admin::Status),
    /// Publish the records of Avro files, with ids that are the same on every run
    Import(import::Import),
    /// Drain a subscription into Avro files, each message exactly once
    Export(export::Export),
    /// Copy a subscription's messages to a topic in another log
    Copy(Box<copy::Copy>),
    /// Give a topic more partitions
    Grow(admin::Grow),
    /// Delete messages that subscriptions have committed
    Trim(admin::Trim),
}

impl LogCommand {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        match self {
            Self::Create(command) => command.run(),
            Self::Write(command) => command.run(),
            Self::Read(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Import(command) => return command.run(),
            Self::Export(command) => command.run(),
            Self::Copy(command) => command.run(),
            Self::Grow(command) => command.run(),
            Self::Trim(command) => command.run(),
        }
        .map(|()| Outcome::Done)
    }
}
