//! `rangeio log`

mod admin;
mod copy;
mod export;
mod feed;
mod flags;
mod import;
mod json;
mod read;
mod reading;
mod rows;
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
    /// Print messages as JSON lines, or decoded as rows; only --commit moves the cursors
    Read(read::Read),
    /// Print each partition's cursor, head and backlog
    Status(admin::Status),
    /// Print each topic with its size, and its subscriptions with their lag
    List(admin::List),
    /// Move a subscription's cursors
    Seek(admin::Seek),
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
    /// Delete a topic or a subscription
    Delete(admin::Delete),
}

impl LogCommand {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        match self {
            Self::Create(command) => command.run(),
            Self::Write(command) => command.run(),
            Self::Read(command) => return command.run(),
            Self::List(command) => command.run(),
            Self::Seek(command) => command.run(),
            Self::Delete(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Import(command) => return command.run(),
            Self::Export(command) => return command.run(),
            Self::Copy(command) => command.run(),
            Self::Grow(command) => command.run(),
            Self::Trim(command) => command.run(),
        }
        .map(|()| Outcome::Done)
    }
}
