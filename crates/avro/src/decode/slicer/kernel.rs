//! Runs the slicer's program over blocks, four side by side.
//!
//! Soundness rests on two rules:
//! - **Reads.** A read pointer is compared with its block's end after every record, item, string and fixed value.
//!   The buffer runs `Program::padding` bytes past the last block, which covers all that is read in between.
//! - **Writes.** A record is copied only once it is known to end inside its block, and its slices do not
//!   overlap. So a block's output is at most its input and its constants, and it has `OVERREAD` more.

use super::text::is_utf8;
use crate::decode::program::slicer::{Fragment, Op, Program};
use crate::decode::unchecked::{
    OVERREAD, Stop, boolean, each_integer, int, narrow, presence, small_zigzag, take, with_length, zigzag,
};
use crate::lanes::{LANES, move_fixed, unlikely};
use crate::processor::{Portable, Processor, with_build};

/// How much of a fragment is copied by one fixed move.
const MOVE: usize = 32;
const _: () = assert!(MOVE <= OVERREAD);
/// No block that is sliced has more, and the size of this many small items cannot overflow.
const MAX_ITEMS: usize = u32::MAX as usize;
/// Fewer integers are quicker one by one.
const MIN_INTEGERS: usize = 8;

/// Where a record ends in the input and in the output, from the start of each buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct RecordEnd {
    pub(super) input: u32,
    pub(super) output: u32,
}

/// One of the blocks that are decoded side by side. Its members lead to its next record.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) at: *const u8,
    pub(super) end: *const u8,
    pub(super) output: usize,
    pub(super) record: usize,
    pub(super) records_left: usize,
}

pub(super) struct Kernel<'a> {
    pub(super) program: &'a Program,
    pub(super) input: *const u8,
    pub(super) output: *mut u8,
    pub(super) ends: &'a mut [RecordEnd],
    pub(super) marks: &'a mut [[*const u8; LANES]],
}

/// The interpreter, built for one kind of processor.
trait Interpreter: Processor {
    unsafe fn records<const N: usize>(kernel: &mut Kernel<'_>, lanes: &mut [Lane; N]) -> Result<(), Stop>;
    /// Steps over `count` values, and returns where they end.
    unsafe fn values(ops: &[Op], at: *const u8, end: *const u8, count: u64) -> Result<*const u8, Stop>;
    /// The same for ints or longs.
    unsafe fn integers(are_ints: bool, at: *const u8, end: *const u8, count: usize) -> Result<*const u8, Stop>;
}

macro_rules! interpreter {
    ($name:ty $(, $features:literal)?) => {
        impl Interpreter for $name {
            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn records<const N: usize>(kernel: &mut Kernel<'_>, lanes: &mut [Lane; N]) -> Result<(), Stop> {
                // SAFETY: the caller's promise is the same.
                unsafe { kernel.records::<Self, N>(lanes) }
            }

            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn values(ops: &[Op], mut at: *const u8, end: *const u8, count: u64) -> Result<*const u8, Stop> {
                for _ in 0..count {
                    // SAFETY: the caller's promise is the same.
                    [at] = unsafe { step::<Self, 1>(ops, [at], &[end], &mut []) }?;
                }
                Ok(at)
            }

            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn integers(
                are_ints: bool,
                mut at: *const u8,
                end: *const u8,
                count: usize,
            ) -> Result<*const u8, Stop> {
                // SAFETY: by the module's rule on reads.
                unsafe {
                    match are_ints {
                        true => each_integer::<Self>(&mut at, end, count, |_, bits| narrow(bits).map(drop))?,
                        false => each_integer::<Self>(&mut at, end, count, |_, _| Ok(()))?,
                    }
                }
                Ok(at)
            }
        }
    };
}

interpreter!(Portable);
#[cfg(target_arch = "x86_64")]
interpreter!(crate::processor::Avx2, "avx2,bmi1,bmi2,popcnt");

impl Kernel<'_> {
    /// Succeeds if each block holds exactly its records, and they are valid.
    ///
    /// # Safety
    /// The blocks meet the module's two rules.
    pub(super) unsafe fn run(&mut self, blocks: &mut [Lane], portable: bool) -> Result<(), Stop> {
        // SAFETY: the caller's promise is the same.
        with_build!(portable, Build => unsafe { self.schedule::<Build>(blocks) })
    }

    unsafe fn schedule<I: Interpreter>(&mut self, blocks: &mut [Lane]) -> Result<(), Stop> {
        // SAFETY: the caller's promise is the same.
        unsafe {
            blocks.as_chunks_mut::<LANES>().0.iter_mut().try_for_each(|lanes| I::records(self, lanes))?;
            blocks.as_chunks_mut::<2>().0.iter_mut().try_for_each(|lanes| I::records(self, lanes))?;
            let mut unfinished = blocks.iter_mut().filter(|lane| lane.records_left > 0);
            unfinished.try_for_each(|lane| I::records(self, std::array::from_mut(lane)))?;
        }
        if blocks.iter().all(|lane| lane.at == lane.end) { Ok(()) } else { Err(Stop) }
    }

    /// Goes on until one of the lanes has no record left.
    #[inline(always)]
    unsafe fn records<I: Interpreter, const N: usize>(&mut self, lanes: &mut [Lane; N]) -> Result<(), Stop> {
        let (mut pointers, ends) = (lanes.map(|lane| lane.at), lanes.map(|lane| lane.end));
        let records = lanes.iter().map(|lane| lane.records_left).min().unwrap_or(0);
        for record in 0..records {
            // SAFETY: by the module's two rules.
            unsafe {
                pointers = step::<I, N>(&self.program.ops, pointers, &ends, self.marks)?;
                if let Some(fragments) = &self.program.fragments {
                    self.copy(fragments, lanes);
                }
            }
            for (lane, at) in lanes.iter().zip(pointers) {
                let input = (at.addr() - self.input.addr()) as u32;
                self.ends[lane.record + record] = RecordEnd { input, output: lane.output as u32 };
            }
        }
        for (lane, at) in lanes.iter_mut().zip(pointers) {
            *lane = Lane { at, record: lane.record + records, records_left: lane.records_left - records, ..*lane };
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn copy<const N: usize>(&self, fragments: &[Fragment], lanes: &mut [Lane; N]) {
        for fragment in fragments {
            for (index, lane) in lanes.iter_mut().enumerate() {
                let (from, length) = match fragment {
                    Fragment::Slice(marks) => {
                        let start = self.marks[marks.start][index];
                        (start, self.marks[marks.end][index].addr() - start.addr())
                    }
                    Fragment::Constant(bytes, length) => (bytes.as_ptr(), *length),
                };
                // SAFETY: by the module's two rules. The next fragment overwrites the excess of a fixed move.
                unsafe {
                    match self.output.add(lane.output) {
                        to if length <= MOVE => move_fixed::<MOVE>(from, to),
                        to => to.copy_from_nonoverlapping(from, length),
                    }
                }
                lane.output += length;
            }
        }
    }
}

/// Steps over one value in each lane, and checks that it ends inside its block.
#[inline(always)]
unsafe fn step<I: Interpreter, const N: usize>(
    ops: &[Op],
    mut pointers: [*const u8; N],
    ends: &[*const u8; N],
    marks: &mut [[*const u8; LANES]],
) -> Result<[*const u8; N], Stop> {
    macro_rules! each {
        ($($null_tag:ident)?; |$at:ident, $end:pat_param, $present:pat_param| $read:expr) => {
            for ($at, &$end) in pointers.iter_mut().zip(ends) {
                let $present = 1 $(* presence::<true>($at, $null_tag)?)?;
                $read;
            }
        };
    }
    for op in ops {
        // SAFETY: by the module's rule on reads.
        unsafe {
            match *op {
                Op::Boolean => each!(; |at, _, present| boolean(at, present)?),
                Op::OptionalBoolean(null) => each!(null; |at, _, present| boolean(at, present)?),
                Op::Int => each!(; |at, _, present| int::<I>(at, present)?),
                Op::OptionalInt(null) => each!(null; |at, _, present| int::<I>(at, present)?),
                Op::Long => each!(; |at, _, present| zigzag::<I>(at, present)?),
                Op::OptionalLong(null) => each!(null; |at, _, present| zigzag::<I>(at, present)?),
                Op::Text => each!(; |at, end, present| text::<I>(at, end, present)?),
                Op::OptionalText(null) => each!(null; |at, end, present| text::<I>(at, end, present)?),
                Op::Bytes => each!(; |at, end, present| with_length::<I>(at, end, present)?),
                Op::OptionalBytes(null) => each!(null; |at, end, present| with_length::<I>(at, end, present)?),
                Op::Small(size) => each!(; |at, _, _| *at = at.add(size.into())),
                Op::OptionalSmall(null, size) => {
                    each!(null; |at, _, present| *at = at.add((u64::from(size) * present) as usize))
                }
                Op::Fixed(size) => each!(; |at, end, _| take(at, end, size)?),
                Op::Enum(symbols) => each!(; |at, _, _| index::<I>(at, symbols as usize)?),
                Op::Mark(mark) => marks[mark][..N].copy_from_slice(&pointers),
                Op::Union(ref branches) => each!(; |at, end, _| match &*branches[index::<I>(at, branches.len())?] {
                    [] => {}
                    branch => *at = I::values(branch, *at, end, 1)?,
                }),
                Op::List(ref item) => each!(; |at, end, _| while let count @ 1.. = index::<I>(at, MAX_ITEMS)? {
                    *at = match **item {
                        [ref integer @ (Op::Int | Op::Long)] if count >= MIN_INTEGERS => {
                            I::integers(matches!(integer, Op::Int), *at, end, count)?
                        }
                        _ => I::values(item, *at, end, count as u64)?,
                    };
                }),
                Op::SmallItems(size) => each!(; |at, end, _| while let count @ 1.. = index::<I>(at, MAX_ITEMS)? {
                    take(at, end, count as u64 * u64::from(size))?;
                }),
            }
        }
    }
    if pointers.iter().zip(ends).any(|(at, end)| at > end) {
        unlikely();
        return Err(Stop);
    }
    Ok(pointers)
}

/// A number from 0 up to `count`. A list that states its size has a negative count, and is left to the walker.
#[inline(always)]
unsafe fn index<I: Interpreter>(at: &mut *const u8, count: usize) -> Result<usize, Stop> {
    // SAFETY: the caller's promise is the same.
    let index = unsafe { small_zigzag::<I>(at)? }.rotate_right(1);
    if index < count as u64 { Ok(index as usize) } else { Err(Stop) }
}

#[inline(always)]
unsafe fn text<I: Interpreter>(at: &mut *const u8, end: *const u8, present: u64) -> Result<(), Stop> {
    // SAFETY: the caller's promise is the same, and the string is inside its block.
    unsafe {
        let (start, length) = with_length::<I>(at, end, present)?;
        if is_utf8::<I>(start, length as usize) { Ok(()) } else { Err(Stop) }
    }
}
