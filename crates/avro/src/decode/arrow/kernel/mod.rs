//! Runs a program over blocks, writing columns directly.
//!
//! This file shares blocks among the lanes, and `messages` shares messages. `interpret` is the loop over the operations.
//! It hands unions and lists to `nested`, long rows of numbers to `packed`, and the rest to `rare`.
//!
//! Soundness rests on two rules:
//! - **Reads.** A read pointer is compared with the end of the last block after every row, item, string and fixed
//!   value. The buffer runs `Program::padding` bytes past that, which covers all that is read in between.
//! - **Writes.** A row is written only after `Columns` has handed it out. Slots come from the layout that the buffers
//!   were made for, and an operation writes its slot's width.

mod interpret;
mod messages;
mod nested;
mod packed;
mod rare;
mod state;

use std::ops::Range;

pub(super) use self::state::Kernel;
use self::state::{Interpreter, Lane};
use crate::decode::program::arrow::Program;
use crate::decode::program::arrow::ops::Op;
use crate::decode::unchecked::Stop;
use crate::lanes::LANES;
use crate::processor::{Portable, with_build};

/// The stack that a program needs. Unoptimised, the interpreter's frame has about 40 KiB, which is six levels.
/// The first frame fits what `stack::with_room` always leaves.
pub(super) fn stack_levels(program: &Program) -> usize {
    (program.nesting - 1) * 6
}

macro_rules! interpreter {
    ($name:ty $(, $features:literal)?) => {
        impl Interpreter for $name {
            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn alone(
                kernel: &mut Kernel<'_>,
                ops: &[Op],
                at: *const u8,
                row: usize,
                rows: usize,
            ) -> Result<*const u8, Stop> {
                let mut lanes = [Lane { at, row, rows }];
                // SAFETY: the caller's promise is the same.
                unsafe { interpret::interpret::<Self, 1>(kernel, ops, &mut lanes, rows) }.map(|()| lanes[0].at)
            }

            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn together<const N: usize>(
                kernel: &mut Kernel<'_>,
                ops: &[Op],
                lanes: &mut [Lane; N],
                turns: usize,
            ) -> Result<(), Stop> {
                // SAFETY: the caller's promise is the same.
                unsafe { interpret::interpret::<Self, N>(kernel, ops, lanes, turns) }
            }
        }
    };
}

interpreter!(Portable);
#[cfg(target_arch = "x86_64")]
interpreter!(crate::processor::Avx2, "avx2,bmi1,bmi2,popcnt");

impl Kernel<'_> {
    /// Decodes the runs into the rows that were made ready for them. `portable` rules out special instructions.
    pub(super) fn decode(&mut self, buffer: &[u8], portable: bool) -> Result<(), Stop> {
        let program = self.columns.program.clone();
        let end = self.runs.iter().map(|run| run.data.end).max().unwrap_or(0);
        assert!(self.runs.iter().all(|run| run.data.start <= run.data.end) && end + program.padding <= buffer.len());
        assert!(self.runs.iter().map(|run| run.count).sum::<u64>() == self.columns.new_rows[0].ready() as u64);
        self.end = buffer.as_ptr().wrapping_add(end);
        // SAFETY: the assertions establish both rules.
        with_build!(portable, Build => unsafe { self.schedule::<Build>(&program.ops, buffer.as_ptr()) })
    }

    /// Each lane gets consecutive runs, so that the lanes' items, one lane after another, are in row order.
    unsafe fn schedule<I: Interpreter>(&mut self, ops: &[Op], base: *const u8) -> Result<(), Stop> {
        let (runs, lane_count) = (self.runs.len(), self.columns.lanes);
        let first_run = |lane: usize| (lane * runs / lane_count).min(runs);
        let shares: [Range<usize>; LANES] = std::array::from_fn(|lane| first_run(lane)..first_run(lane + 1));
        self.current_runs = shares.clone().map(|share| share.start);
        let mut lanes = shares.clone().map(|share| {
            self.lane_at(share.start, base, self.runs[..share.start].iter().map(|run| run.count as usize).sum())
        });
        while (0..LANES).all(|index| shares[index].contains(&self.current_runs[index])) {
            let turns = lanes.iter().map(|lane| lane.rows).min().unwrap_or(0);
            if turns > 0 {
                // SAFETY: each lane has at least `turns` rows left.
                unsafe { I::together(self, ops, &mut lanes, turns)? };
            }
            for (index, lane) in lanes.iter_mut().enumerate() {
                (lane.row, lane.rows) = (lane.row + turns, lane.rows - turns);
                if lane.rows == 0 {
                    *lane = self.next_run(index, lane.at, base, lane.row)?;
                }
            }
        }
        for (index, mut lane) in lanes.into_iter().enumerate() {
            self.lane = index;
            while shares[index].contains(&self.current_runs[index]) {
                if lane.rows > 0 {
                    // SAFETY: these are the rest of the run's rows.
                    lane.at = unsafe { I::alone(self, ops, lane.at, lane.row, lane.rows)? };
                }
                lane = self.next_run(index, lane.at, base, lane.row + lane.rows)?;
            }
        }
        Ok(())
    }

    fn lane_at(&self, run: usize, base: *const u8, row: usize) -> Lane {
        let (start, rows) = self.runs.get(run).map_or((0, 0), |run| (run.data.start, run.count as usize));
        Lane { at: base.wrapping_add(start), row, rows }
    }

    /// Only here is a lane held against its own block's end. It never moves back, so that is soon enough.
    fn next_run(&mut self, lane: usize, at: *const u8, base: *const u8, row: usize) -> Result<Lane, Stop> {
        let (run, reached) = (&mut self.runs[self.current_runs[lane]], at.addr() - base.addr());
        if reached > run.data.end || (run.is_last && reached < run.data.end) {
            return Err(Stop);
        }
        run.data.start = reached;
        self.current_runs[lane] += 1;
        Ok(self.lane_at(self.current_runs[lane], base, row))
    }
}
