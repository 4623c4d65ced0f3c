//! Looks at a subscriber's topic in the background: for heads, new partitions and a backend that has gone.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::backend::Subscription;
use super::cursor::Cursor;
use super::lanes::Lanes;
use super::options::Values;
use super::worker::{Worker, rest};
use crate::error::Result;
use crate::lock;

/// Looks come twice per `watermark_lag`, within these bounds, so a new partition is found before its messages are late.
const SHORTEST_PERIOD: Duration = Duration::from_millis(50);
const LONGEST_PERIOD: Duration = Duration::from_secs(1);

pub(super) fn start(subscription: Arc<dyn Subscription>, lanes: Arc<Mutex<Lanes>>, options: Values) -> Result<Worker> {
    let failed = lanes.clone();
    Worker::start(
        "rangeio-monitor",
        move |stop| {
            while rest((options.watermark_lag / 2).clamp(SHORTEST_PERIOD, LONGEST_PERIOD), stop) {
                let outcome = look(&*subscription, &lanes, &options, stop);
                lock(&lanes).trouble = outcome.err();
            }
            Ok(())
        },
        move |error| lock(&failed).trouble = Some(error),
    )
}

/// The watermark of a partition that is read up to a head which is asked for after this call.
pub(super) fn idle_watermark(options: &Values) -> SystemTime {
    SystemTime::now() - options.watermark_lag
}

fn look(subscription: &dyn Subscription, lanes: &Mutex<Lanes>, options: &Values, stop: &AtomicBool) -> Result<()> {
    let watermark = idle_watermark(options);
    if options.follow && options.partitions.is_none() {
        add_partitions(subscription, lanes, stop)?;
    }
    let partitions = lock(lanes).partitions();
    let bounds = subscription.topic().bounds(&partitions, stop)?;
    lock(lanes).note_heads(&bounds, watermark);
    Ok(())
}

fn add_partitions(subscription: &dyn Subscription, lanes: &Mutex<Lanes>, stop: &AtomicBool) -> Result<()> {
    let count = subscription.topic().partitions(stop)?;
    let added: Vec<u32> = (lock(lanes).partitions().len() as u32..count).collect();
    if added.is_empty() {
        return Ok(());
    }
    subscription.claim(&added)?;
    let cursors = subscription.cursors(count, stop)?;
    let bounds = subscription.topic().bounds(&added, stop)?;
    let mut lanes = lock(lanes);
    for (&partition, held) in &bounds {
        lanes.place(Cursor { partition, offset: cursors[partition as usize].unwrap_or(0) }, held, true);
    }
    Ok(())
}
