//! What `read`, `copy` and `export` share: the subscriber, and the reports of what it skips.

use std::sync::Arc;

use clap::Args;
use rangeio_log::{Options, Subscriber};

use super::flags::{Address, Place, Subscribing, usage, with_flags};
use super::stop::Stop;
use crate::failure::{Failure, tell};
use crate::flags::Flags;

#[derive(Args)]
pub(super) struct Reading {
    #[command(flatten)]
    pub(super) flags: Flags<Subscribing>,
    #[command(flatten)]
    pub(super) address: Address,
}

impl Reading {
    /// A subscriber that a signal drains. `more` gives its other options, and may start threads.
    pub(super) fn subscriber(
        &self,
        subscription: Option<&str>,
        destination: Option<&Place<'_>>,
        more: impl FnOnce() -> Result<Options, Failure>,
    ) -> Result<Arc<Subscriber>, Failure> {
        let (stop, options) = (Stop::watch()?, with_flags(more()?, &self.flags)?);
        let log = self.address.open_at(&self.address.place(), destination.is_some_and(Place::is_lite))?;
        let subscriber = subscription.map_or_else(|| log.browse(&options), |name| log.subscriber(name, &options));
        let subscriber = Arc::new(subscriber.map_err(usage)?);
        let draining = Arc::downgrade(&subscriber);
        stop.with(move |_| draining.upgrade().iter().for_each(|subscriber| subscriber.drain()));
        Ok(subscriber)
    }
}

/// Says which messages have been skipped since the last call, and returns their number.
pub(super) fn tell_damage(subscriber: &Subscriber) -> u64 {
    std::iter::from_fn(|| subscriber.take_damage()).map(tell).count() as u64
}
