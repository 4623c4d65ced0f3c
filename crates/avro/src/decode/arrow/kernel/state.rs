//! What all of the kernel's operations work with.

use std::cell::Cell;

use crate::decode::arrow::columns::Columns;
use crate::decode::program::arrow::layout::SlotId;
use crate::decode::program::arrow::ops::Op;
use crate::decode::unchecked::{LengthHint, Stop};
use crate::decode::{Refusal, Run, Walker};
use crate::lanes::LANES;
use crate::processor::Processor;

const LENGTH_HINTS: usize = 1024;

pub(crate) struct Kernel<'a> {
    pub(super) columns: &'a mut Columns,
    pub(super) walker: Walker<'a>,
    pub(super) runs: &'a mut [Run],
    /// Where the last block ends.
    pub(super) end: *const u8,
    /// By lane: the run that it is in.
    pub(super) current_runs: [usize; LANES],
    /// The lane that is decoding alone.
    pub(super) lane: usize,
    length_hints: [Cell<LengthHint>; LENGTH_HINTS],
    /// How much of the input was long rows of numbers.
    pub(crate) packed_bytes: usize,
    /// Why the kernel stopped, unless it was invalid input.
    pub(crate) refusal: Option<Refusal>,
}

/// Where a lane's next value is, the row that it goes to, and how many rows the lane has to decode.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) at: *const u8,
    pub(super) row: usize,
    pub(super) rows: usize,
}

/// The interpreter, built for one kind of processor.
pub(super) trait Interpreter: Processor {
    /// Decodes `rows` rows, at least one, from `row` on. Returns where they end.
    unsafe fn alone(
        kernel: &mut Kernel<'_>,
        ops: &[Op],
        at: *const u8,
        row: usize,
        rows: usize,
    ) -> Result<*const u8, Stop>;

    /// Decodes a row in each lane `turns` times, at least once, and moves each lane's `at`.
    /// A lane that has no further row decodes its last one again.
    unsafe fn together<const N: usize>(
        kernel: &mut Kernel<'_>,
        ops: &[Op],
        lanes: &mut [Lane; N],
        turns: usize,
    ) -> Result<(), Stop>;
}

/// The table of where each slot's rows go.
#[derive(Clone, Copy)]
pub(super) struct Slots(*const Cell<*mut u8>);

impl Slots {
    /// The address of a slot's first new row. It changes when its scope grows.
    #[inline(always)]
    pub(super) unsafe fn row_zero<T>(self, slot: SlotId) -> *mut T {
        // SAFETY: operations name only their layout's slots.
        unsafe { (*self.0.add(slot as usize)).get().cast() }
    }

    #[inline(always)]
    pub(super) unsafe fn write<T>(self, slot: SlotId, row: usize, value: T) {
        // SAFETY: by the rule for writes.
        unsafe { self.row_zero::<T>(slot).add(row).write(value) }
    }
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(columns: &'a mut Columns, walker: Walker<'a>, runs: &'a mut [Run]) -> Self {
        let (end, current_runs) = (std::ptr::null(), [0; LANES]);
        let length_hints = [const { Cell::new(LengthHint::OneByte) }; _];
        Self { columns, walker, runs, end, current_runs, lane: 0, length_hints, packed_bytes: 0, refusal: None }
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> Slots {
        Slots(self.columns.row_zeros.as_ptr())
    }

    /// Columns that share a hint lose only speed.
    #[inline(always)]
    pub(super) fn length_hint(&self, column: u32) -> &Cell<LengthHint> {
        &self.length_hints[column as usize % LENGTH_HINTS]
    }

    /// Notes which of `N` lanes goes on alone. A single one knows already.
    #[inline(always)]
    pub(super) fn enter<const N: usize>(&mut self, lane: usize) {
        if N > 1 {
            self.lane = lane;
        }
    }

    #[cold]
    pub(super) fn refuse(&mut self, refusal: impl Into<Refusal>) -> Stop {
        self.refusal = Some(refusal.into());
        Stop
    }

    /// The values without bytes that a lane's block has had so far.
    pub(super) fn empty_items(&mut self, lane: usize) -> &mut u64 {
        &mut self.runs[self.current_runs[lane]].empty_items
    }

    #[cold]
    pub(super) fn count_empty(&mut self, lane: usize, values: u64) -> Result<(), Stop> {
        let limit = self.columns.options.max_empty_items as u64;
        let total = self.empty_items(lane);
        *total = total.saturating_add(values);
        if *total > limit { Err(Stop) } else { Ok(()) }
    }
}
