//! `rangeio log read`

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use rangeio::ErrorKind;
use rangeio::log::{Next, Received, Subscriber};

use super::flags::{Address, Place, Subscribing, options, usage};
use super::json::Printed;
use super::stop::Stop;
use crate::failure::{Failure, tell};
use crate::flags::Flags;
use crate::stdout::Output;

const COMMIT_PERIOD: Duration = Duration::from_secs(1);

/// What `read`, `copy` and `export` read.
#[derive(Args)]
pub(super) struct Reading {
    subscription: String,
    #[command(flatten)]
    flags: Flags<Subscribing>,
    #[command(flatten)]
    pub(super) address: Address,
}

impl Reading {
    /// A subscriber that a signal drains.
    pub(super) fn subscriber(&self, destination: Option<&Place<'_>>) -> Result<Arc<Subscriber>, Failure> {
        let (stop, options) = (Stop::watch()?, options(&self.flags)?);
        let subscriber = Arc::new(
            self.address
                .open_at(&self.address.place(), destination.is_some_and(Place::is_lite))?
                .subscriber(&self.subscription, &options)
                .map_err(usage)?,
        );
        let draining = Arc::downgrade(&subscriber);
        stop.with(move |_| draining.upgrade().iter().for_each(|subscriber| subscriber.drain()));
        Ok(subscriber)
    }
}

#[derive(Args)]
pub(crate) struct Read {
    /// Move the cursors past what has been printed
    #[arg(long, conflicts_with = "no_commit")]
    commit: bool,
    /// Leave the cursors where they are, as by default, and do not say so
    #[arg(long)]
    no_commit: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Read {
    pub(super) fn run(self) -> Result<(), Failure> {
        let (subscriber, mut output) = (self.reading.subscriber(None)?, Output::standard()?);
        // First, because a reader such as head may end the command at any line.
        if !self.commit && !self.no_commit {
            tell("only looking: the cursor stays where it is; add --commit to move it");
        }
        let (mut last_commit, mut committed_at) = (Instant::now(), subscriber.positions());
        loop {
            let next = subscriber.next(COMMIT_PERIOD);
            if let Ok(Next::Messages(batch)) = &next {
                print(batch, &mut output)?;
            }
            let is_last = matches!(next, Ok(Next::End) | Err(_));
            if self.commit && (is_last || last_commit.elapsed() >= COMMIT_PERIOD) {
                let committed = commit(&subscriber, &output);
                let has_moved = std::mem::replace(&mut committed_at, subscriber.positions()) != committed_at;
                last_commit = Instant::now();
                match next.as_ref() {
                    // The commit may have let ids expire.
                    Err(error) if error.kind() == ErrorKind::Limit && has_moved && committed.is_ok() => continue,
                    // What stopped the reading may have stopped the commit too, and explains it better.
                    next => next.map_err(|error| Failure::from(error.clone())).and(committed)?,
                }
            }
            if is_last {
                return Ok(next.map(drop)?);
            }
        }
    }
}

fn print(batch: &[Received], output: &mut Output) -> io::Result<()> {
    for received in batch {
        serde_json::to_writer(&mut output.writer, &Printed::from(received))?;
        output.writer.write_all(b"\n")?;
    }
    output.writer.flush()
}

fn commit(subscriber: &Subscriber, output: &Output) -> Result<(), Failure> {
    let file = output.writer.get_ref();
    if file.metadata()?.is_file() {
        file.sync_data()?;
    }
    Ok(subscriber.commit()?)
}
