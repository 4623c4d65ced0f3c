//! The fast way to records in the reader's schema, for plans that only keep, drop, add and reorder fields.
//!
//! It reports no errors. What it does not accept goes to the walker, which says what is wrong, if anything.

mod kernel;
#[cfg(test)]
mod tests;
mod text;

use self::kernel::{Kernel, Lane, RecordEnd};
use super::program::slicer::Program;
use super::unchecked::OVERREAD;
use super::{Decoder, Run, Sliced};
use crate::lanes::LANES;
use crate::memory::{Budget, Bytes};

/// Beyond these, the tables would cost more than the walker does.
const MAX_RECORDS: usize = 1 << 20;
const MAX_BYTES: usize = 128 << 20;
const _: () = assert!(MAX_BYTES <= u32::MAX as usize, "a `RecordEnd` holds 32 bits");
/// The time for a value of this size goes into its bytes, and not into the step to it.
const LONG_VALUE_BYTES: u64 = 128;

pub(crate) struct Slicer {
    ends: Vec<RecordEnd>,
    output: Bytes,
    /// Use no instructions that only some processors have.
    pub(super) portable: bool,
}

impl Slicer {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { ends: Vec::new(), output: Bytes::new(budget), portable: false }
    }

    pub(crate) fn padding(decoder: &Decoder) -> usize {
        decoder.slicer().map_or(0, |program| program.padding)
    }

    /// Lanes overlap the steps from value to value, which count for little where values are long.
    pub(crate) fn needs_lanes(decoder: &Decoder, run: &Run) -> bool {
        let steps = decoder.slicer().map_or(u64::MAX, |program| run.count.saturating_mul(program.ops.len() as u64));
        steps > run.data.len() as u64 / LONG_VALUE_BYTES
    }

    /// Works through a group of whole blocks, and forgets the previous group.
    pub(crate) fn slice(&mut self, decoder: &Decoder, buffer: &[u8], runs: &mut [&mut Run]) {
        let is_sliced = decoder.slicer().and_then(|program| self.run(program, buffer, runs)).is_some();
        let mut start = 0;
        for run in runs {
            run.sliced = if is_sliced { Sliced::At(start) } else { Sliced::Refused };
            start += if is_sliced { run.count as usize + 1 } else { 0 };
        }
    }

    fn run(&mut self, program: &Program, buffer: &[u8], runs: &[&mut Run]) -> Option<()> {
        let (mut lanes, mut records, mut output) = (Vec::with_capacity(runs.len()), 0, 0);
        for run in runs {
            assert!(run.data.start <= run.data.end && run.data.end + program.padding <= buffer.len());
            let count = usize::try_from(run.count).ok().filter(|&count| count < MAX_RECORDS - records)?;
            let [at, end] = [run.data.start, run.data.end].map(|index| buffer.as_ptr().wrapping_add(index));
            lanes.push(Lane { at, end, output, record: records + 1, records_left: count });
            records += count + 1;
            if program.fragments.is_some() {
                output += run.data.len() + count * program.constant_bytes + OVERREAD;
            }
            if run.first > 0 || run.data.end.max(output) > MAX_BYTES {
                return None;
            }
        }
        // Speed must not be what uses up a tight budget.
        if output.saturating_sub(self.output.len()) + records * size_of::<RecordEnd>()
            > self.output.budget().available() / 8
        {
            return None;
        }
        self.output.extend_to(output).ok()?;
        self.ends.resize(records.max(self.ends.len()), RecordEnd::default());
        for (lane, run) in lanes.iter().zip(runs) {
            self.ends[lane.record - 1] = RecordEnd { input: run.data.start as u32, output: lane.output as u32 };
        }
        let marks = &mut vec![[buffer.as_ptr(); LANES]; program.marks];
        let (input, output) = (buffer.as_ptr(), self.output.as_mut_ptr());
        // SAFETY: the assertion establishes the rule on reads, and the size of `output` the one on writes.
        unsafe { Kernel { program, input, output, ends: &mut self.ends, marks }.run(&mut lanes, self.portable) }.ok()
    }

    /// If the run's block was sliced: its records in the reader's schema, and where each ends in them.
    /// The run then moves past them.
    pub(super) fn take<'a>(
        &'a self,
        decoder: &Decoder,
        buffer: &'a [u8],
        run: &mut Run,
    ) -> Option<(&'a [u8], impl Iterator<Item = usize> + use<'a>)> {
        let Sliced::At(block) = run.sliced else { return None };
        let bounds = &self.ends[block + run.first as usize..][..=run.count as usize];
        let is_in_place = decoder.plan.verbatim;
        let place = move |end: &RecordEnd| if is_in_place { end.input } else { end.output } as usize;
        let (start, last) = (place(&bounds[0]), &bounds[run.count as usize]);
        run.data.start = last.input as usize;
        let bytes = if is_in_place { buffer } else { &self.output };
        Some((&bytes[start..place(last)], bounds[1..].iter().map(move |end| place(end) - start)))
    }
}
