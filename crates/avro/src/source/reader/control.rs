//! What other threads can do to a reader.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::range::Progress;
use crate::source::damage::Damage;
use crate::source::definition::Source;
use crate::source::driver::{Claims, Driver, Tally};
use crate::storage::UNKNOWN_SIZE;
use crate::sync::lock;

/// Splits, watches or cancels a [`Reader`](super::Reader) from any thread. No call waits for I/O.
///
/// A split that succeeds returns the rest of the range as a new source, and the reader stops short of it.
/// A refusal is `Ok(None)` and changes nothing. Splits are refused before the first record, after the last,
/// at or before the current block, and by a reader of several files or of a pipe.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{Options, Source};
///
/// let mut reader = Source::new(path, &Options::new())?.reader()?;
/// reader.next_record()?;
///
/// // Half of what is left goes to someone else. Between them, they read each other record once.
/// let given_away = reader.control().split_remainder(0.5)?.expect("blocks are left");
/// assert_eq!(reader.values().count() + given_away.reader()?.values().count(), 1999);
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
#[derive(Clone)]
pub struct Control {
    claims: Arc<Mutex<Claims>>,
    tally: Arc<Tally>,
    /// The records that the reader has handed over. It lags behind the claims while a block is read one by one.
    taken_from_reader: Arc<AtomicU64>,
    /// The caller's own count, which overrides `taken_from_reader`.
    records_taken: Option<u64>,
}

fn is_splittable(claims: &Claims) -> bool {
    matches!(&*claims.files, [file] if file.size != UNKNOWN_SIZE)
}

impl Control {
    pub(super) fn new(driver: &Driver) -> Self {
        // Until records are read, all that is claimed counts as handed over.
        let taken_from_reader = Arc::new(AtomicU64::new(u64::MAX));
        Self { claims: driver.claims.clone(), tally: driver.tally.clone(), taken_from_reader, records_taken: None }
    }

    #[inline]
    pub(super) fn set_records_taken(&self, records: u64) {
        self.taken_from_reader.store(records, Relaxed);
    }

    fn records_taken(&self) -> u64 {
        self.records_taken.unwrap_or_else(|| self.taken_from_reader.load(Relaxed))
    }

    /// For a caller who works through a batch or block itself: progress, checkpoints and splits of the
    /// remainder then count only the first `records` of the whole read as consumed.
    pub fn with_records_taken(&self, records: u64) -> Self {
        Self { records_taken: Some(records), ..self.clone() }
    }

    /// How far the reader has come.
    pub fn progress(&self) -> Progress {
        let claims = lock(&self.claims);
        let own = claims.tracker.progress(claims.taken_from_block(self.records_taken()));
        match claims.files.len() {
            1 => own,
            files => Progress {
                fraction_consumed: Some(match files {
                    0 => 0.0,
                    _ => (claims.file as f64 + own.fraction_consumed.unwrap_or(0.0)) / files as f64,
                }),
                split_points_consumed: None,
                split_points_remaining: None,
            },
        }
    }

    /// Splits at `fraction` of the way from the first block to the range's end, as Beam's `splitAtFraction` does.
    pub fn split_at_fraction(&self, fraction: f64) -> Result<Option<Source>> {
        self.split(|claims| claims.tracker.split_at_fraction(fraction))
    }

    /// Keeps `fraction` of what is not read yet, and splits off the rest.
    pub fn split_remainder(&self, fraction: f64) -> Result<Option<Source>> {
        self.split(|claims| claims.tracker.split_remainder(fraction, claims.taken_from_block(self.records_taken())))
    }

    /// Splits off the blocks that start at or after `offset`.
    pub fn split_at_offset(&self, offset: u64) -> Result<Option<Source>> {
        self.split(|claims| claims.tracker.split_at_offset(offset))
    }

    fn split(&self, cut: impl FnOnce(&mut Claims) -> Result<Option<Range<u64>>>) -> Result<Option<Source>> {
        let mut claims = lock(&self.claims);
        if !is_splittable(&claims) {
            return Ok(None);
        }
        Ok(cut(&mut claims)?.map(|rest| Source { range: Some(rest), resume: None, ..claims.source.clone() }))
    }

    /// What the reader reads: its source, less what was split off.
    pub fn source(&self) -> Source {
        let claims = lock(&self.claims);
        let range = if is_splittable(&claims) { Some(claims.tracker.range()) } else { claims.source.range() };
        Source { range, ..claims.source.clone() }
    }

    /// A source of every record that has not been handed over. Store its [`Source::descriptor`] to resume later.
    pub fn checkpoint(&self) -> Result<Source> {
        lock(&self.claims).checkpoint(self.records_taken())
    }

    /// The bytes lost so far under `on_damage=skip`, in file order.
    pub fn damage(&self) -> Vec<Damage> {
        self.damage_from(0, usize::MAX)
    }

    #[doc(hidden)]
    pub fn damage_from(&self, first: usize, count: usize) -> Vec<Damage> {
        self.tally.damage(first, count)
    }

    /// Makes the running read, or the next one, fail as cancelled. A call into the storage is not interrupted.
    pub fn cancel(&self) {
        self.tally.cancelled.store(true, Relaxed);
    }
}
