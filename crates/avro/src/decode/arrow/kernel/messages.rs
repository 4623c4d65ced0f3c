//! Shares messages among the lanes, as the parent module shares blocks.

use super::state::{Interpreter, Kernel, Lane};
use crate::decode::frames::{Frame, Share};
use crate::decode::program::arrow::Program;
use crate::decode::program::arrow::ops::Op;
use crate::decode::unchecked::Stop;
use crate::lanes::{LANES, each_lane};
use crate::processor::with_build;

impl Kernel<'_> {
    /// Decodes one writer's messages, each of which must be used up exactly. The kernel has a run for each lane.
    ///
    /// # Safety
    /// `program` has the columns' layout. The frames end by `end`, and their rows were made ready.
    pub(in crate::decode::arrow) unsafe fn decode_share(
        &mut self,
        program: &Program,
        buffer: &[u8],
        end: usize,
        share: &Share,
    ) -> Result<(), Stop> {
        assert!(end.saturating_add(program.padding) <= buffer.len() && self.runs.len() == LANES);
        (self.end, self.current_runs) = (buffer.as_ptr().wrapping_add(end), std::array::from_fn(|lane| lane));
        // SAFETY: the assertion establishes the rule for reads, and the caller the one for writes.
        with_build!(false, Build => unsafe { self.take_turns::<Build>(&program.ops, buffer.as_ptr(), share) })
    }

    unsafe fn take_turns<I: Interpreter>(&mut self, ops: &[Op], base: *const u8, share: &Share) -> Result<(), Stop> {
        let turns = if self.columns.lanes == LANES { share.frames.len() / LANES } else { 0 };
        let (frames, mut misses) = (&share.frames[..], 0);
        let miss = |at: *const u8, frame: &Frame| (at.addr() - base.addr()) ^ frame.end;
        // Neighbouring rows share their cache lines. But the items of lists are in order only within a lane.
        let (per_lane, per_turn) = if self.columns.scopes.len() == 1 { (1, LANES) } else { (turns, 1) };
        for turn in 0..turns {
            let own: [&Frame; LANES] = std::array::from_fn(|lane| &frames[lane * per_lane + turn * per_turn]);
            let mut lanes = own.map(|frame| Lane { at: base.wrapping_add(frame.start), row: frame.row, rows: 1 });
            // SAFETY: the caller's promise is the same.
            unsafe { I::together(self, ops, &mut lanes, 1)? };
            each_lane!(index < LANES => misses |= miss(lanes[index].at, own[index]));
            if misses != 0 {
                return Err(Stop);
            }
        }
        self.lane = self.columns.lanes - 1;
        frames[turns * LANES..].iter().try_for_each(|frame| {
            // SAFETY: the caller's promise is the same.
            let at = unsafe { I::alone(self, ops, base.wrapping_add(frame.start), frame.row, 1)? };
            if miss(at, frame) == 0 { Ok(()) } else { Err(Stop) }
        })
    }
}
