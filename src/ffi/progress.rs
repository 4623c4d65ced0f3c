//! What any thread can do to a reader: watch, split, checkpoint and cancel it.

use std::mem::MaybeUninit;

use super::call::{ErrorOut, produce, produce_or_end};
use super::damage::{self, Damage};
use super::error::Status;
use super::reader::{ReaderHandle, control_of};
use super::source::SourceHandle;
use rangeio_avro::Control;
use rangeio_avro::Result;

/// For `records_taken`: every record that the reader has handed over. A caller who is still working through
/// the last batch or block passes instead how many records of the whole read it has consumed.
pub const RANGEIO_ALL_TAKEN: u64 = 18446744073709551615;

/// How far a reader has come. A member that is not known is -1.
#[repr(C)]
pub struct Progress {
    /// From 0 to 1.
    pub fraction_consumed: f64,
    /// Blocks finished.
    pub split_points_consumed: i64,
    /// The blocks left, the current one included. It is known only at the last block and after it.
    pub split_points_remaining: i64,
}

fn after(reader: Option<&ReaderHandle>, records_taken: u64) -> Result<Control> {
    let control = control_of(reader)?;
    Ok(if records_taken == RANGEIO_ALL_TAKEN { control.clone() } else { control.with_records_taken(records_taken) })
}

/// How far the reader has come. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_progress(
    reader: Option<&ReaderHandle>,
    records_taken: u64,
    progress: Option<&mut MaybeUninit<Progress>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(progress, error, || {
        let known = after(reader, records_taken)?.progress();
        let count = |points: Option<u64>| points.map_or(-1, |points| points as i64);
        Ok(Progress {
            fraction_consumed: known.fraction_consumed.unwrap_or(-1.0),
            split_points_consumed: count(known.split_points_consumed),
            split_points_remaining: count(known.split_points_remaining),
        })
    })
}

/// Splits at `fraction` of the way from the first block to the range's end, as Beam does. Any thread.
///
/// `rest` becomes a new source, which the reader stops short of, or NULL if the split is refused: before the
/// first record, after the last, at or before the current block, and by a reader of several files.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_split_at_fraction(
    reader: Option<&ReaderHandle>,
    fraction: f64,
    rest: Option<&mut MaybeUninit<Option<Box<SourceHandle>>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(rest, error, || Ok(control_of(reader)?.split_at_fraction(fraction)?.map(SourceHandle::new)))
}

/// Keeps `fraction` of what is not read yet, and splits off the rest as above. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_split_remainder(
    reader: Option<&ReaderHandle>,
    fraction: f64,
    records_taken: u64,
    rest: Option<&mut MaybeUninit<Option<Box<SourceHandle>>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(rest, error, || Ok(after(reader, records_taken)?.split_remainder(fraction)?.map(SourceHandle::new)))
}

/// Splits off the blocks that start at or after `offset`, as above. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_split_at_offset(
    reader: Option<&ReaderHandle>,
    offset: u64,
    rest: Option<&mut MaybeUninit<Option<Box<SourceHandle>>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(rest, error, || Ok(control_of(reader)?.split_at_offset(offset)?.map(SourceHandle::new)))
}

/// A new source of what the reader reads: its own, less what was split off. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_source(
    reader: Option<&ReaderHandle>,
    source: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(source, error, || Ok(SourceHandle::new(control_of(reader)?.source())))
}

/// A new source of every record not yet taken. Store its descriptor to resume later. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_checkpoint(
    reader: Option<&ReaderHandle>,
    records_taken: u64,
    rest: Option<&mut MaybeUninit<Box<SourceHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(rest, error, || after(reader, records_taken)?.checkpoint().map(SourceHandle::new))
}

/// The stretch at `index` among those lost so far under on_damage=skip, or RANGEIO_END. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_damage(
    reader: Option<&ReaderHandle>,
    index: usize,
    damage: Option<&mut MaybeUninit<Damage>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(damage, error, || Ok(damage::first(control_of(reader)?.damage_from(index, 1))))
}

/// Makes the running read, or the next one, fail as cancelled. A storage callback is not interrupted. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_reader_cancel(reader: Option<&ReaderHandle>) {
    if let Ok(control) = control_of(reader) {
        control.cancel();
    }
}
