//! Reads a topic for which there is no subscription, and leaves nothing behind.

use std::sync::Arc;

use crate::backend::{Fetcher, Subscription, Topic};
use crate::cursor::Cursor;
use crate::options::ParsedOptions;
use crate::stop::Stop;
use rangeio_avro::{Error, Result};

pub(crate) struct Unsubscribed(pub(crate) Arc<dyn Subscription>);

pub(crate) fn needs_subscription(what: &str) -> Error {
    Error::argument(format!("{what} needs a subscription"))
}

impl Subscription for Unsubscribed {
    fn topic(&self) -> &dyn Topic {
        self.0.topic()
    }

    fn cursors(&self, partitions: u32, _stop: &dyn Stop) -> Result<Vec<Option<u64>>> {
        Ok(vec![None; partitions as usize])
    }

    fn commit(&self, _cursors: &[Cursor], _stop: &dyn Stop) -> Result<()> {
        Err(needs_subscription("a commit"))
    }

    fn fetcher(&self, options: &ParsedOptions, stop: &dyn Stop) -> Result<Box<dyn Fetcher>> {
        self.0.fetcher(options, stop)
    }
}
