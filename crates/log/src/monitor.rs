//! Looks at a subscriber's topic in the background: for heads, new partitions and a backend that has gone.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use crate::backend::Subscription;
use crate::cursor::Cursor;
use crate::options::ParsedOptions;
use crate::positions::Positions;
use crate::stop::Stop;
use crate::worker::{Worker, rest};
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

/// Looks come twice per `watermark_lag`, within these bounds, so a new partition is found before its messages are late.
const SHORTEST_PERIOD: Duration = Duration::from_millis(50);
const LONGEST_PERIOD: Duration = Duration::from_secs(1);
/// Turns that were missed are not made up for beyond this.
const MOST_TURNS: usize = 4;

/// `count` is the topic's number of partitions.
pub(crate) fn start(
    subscription: Arc<dyn Subscription>,
    count: u32,
    positions: Arc<Mutex<Positions>>,
    options: ParsedOptions,
) -> Result<Worker> {
    let failed = positions.clone();
    let mut schedule = Schedule { spacing: subscription.topic().look_spacing(), count, last: Instant::now(), turn: 0 };
    Worker::start(
        "rangeio-monitor",
        move |stop| {
            while rest((options.watermark_lag / 2).clamp(SHORTEST_PERIOD, LONGEST_PERIOD), stop) {
                let due = schedule.due(lock(&positions).partitions(), Instant::now());
                if !due.is_empty() {
                    let outcome = look(&*subscription, &due, &positions, &options, stop);
                    lock(&positions).monitor_error = outcome.err().filter(|error| !is_over_quota(error));
                }
            }
            Ok(())
        },
        move |error| lock(&failed).monitor_error = Some(error),
    )
}

/// That only holds the watermark back, so reading goes on.
fn is_over_quota(error: &Error) -> bool {
    error.kind() == ErrorKind::Limit && error.is_retryable()
}

/// Where looks are rationed, partitions take turns. A reader of some of them gets their share of the turns.
struct Schedule {
    spacing: Duration,
    count: u32,
    last: Instant,
    turn: usize,
}

impl Schedule {
    fn due(&mut self, own: Vec<u32>, now: Instant) -> Vec<u32> {
        if self.spacing.is_zero() || own.is_empty() {
            return own;
        }
        let step = self.spacing * self.count.max(own.len() as u32) / own.len() as u32;
        let earned = (now - self.last).div_duration_f64(step) as usize;
        let turns = earned.min(own.len()).min(MOST_TURNS);
        self.last = if turns < earned { now } else { self.last + step * turns as u32 };
        let first = self.turn % own.len();
        self.turn = first + turns;
        own.into_iter().cycle().skip(first).take(turns).collect()
    }
}

/// The watermark of a partition that is read up to a head which is asked for after this call.
pub(crate) fn idle_watermark(options: &ParsedOptions) -> SystemTime {
    SystemTime::now() - options.watermark_lag
}

fn look(
    subscription: &dyn Subscription,
    partitions: &[u32],
    positions: &Mutex<Positions>,
    options: &ParsedOptions,
    stop: &dyn Stop,
) -> Result<()> {
    let watermark = idle_watermark(options);
    if options.follow && options.partitions.is_none() {
        add_partitions(subscription, positions, stop)?;
    }
    let bounds = subscription.topic().bounds(partitions, stop)?;
    lock(positions).note_heads(&bounds, watermark);
    Ok(())
}

fn add_partitions(subscription: &dyn Subscription, positions: &Mutex<Positions>, stop: &dyn Stop) -> Result<()> {
    let count = subscription.topic().partitions(stop)?;
    let added: Vec<u32> = (lock(positions).partitions().len() as u32..count).collect();
    if added.is_empty() {
        return Ok(());
    }
    subscription.acquire(&added, stop)?;
    let cursors = subscription.cursors(count, stop)?;
    let bounds = subscription.topic().bounds(&added, stop)?;
    let mut positions = lock(positions);
    for (&partition, held) in &bounds {
        positions.place(Cursor { partition, offset: cursors[partition as usize].unwrap_or(0) }, held, true);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_share_the_turns_and_leave_no_partition_out() {
        for (readers, period) in
            [(1, LONGEST_PERIOD), (1, SHORTEST_PERIOD), (7, LONGEST_PERIOD), (100, SHORTEST_PERIOD)]
        {
            let (began, mut looks) = (Instant::now(), [0; 100]);
            for reader in 0..readers {
                let mut schedule = Schedule { spacing: Duration::from_millis(500), count: 100, last: began, turn: 0 };
                let ticks = (1..).map(|tick| period * tick).take_while(|time| *time <= Duration::from_secs(101));
                for time in ticks {
                    let due = schedule.due((reader..100).step_by(readers as usize).collect(), began + time);
                    due.into_iter().for_each(|partition| looks[partition as usize] += 1);
                }
            }
            assert!(looks.iter().all(|&count| count >= 2) && looks.iter().sum::<u32>() <= 202, "{readers}: {looks:?}");
        }
    }
}
