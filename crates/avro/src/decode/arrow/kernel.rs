//! Runs a program over blocks, writing columns directly.
//!
//! Soundness rests on two rules:
//! - **Reads.** A read pointer is compared with its block's end after every row, item, string and fixed value.
//!   The buffer runs `Program::padding` bytes past the last block, which covers all that is read in between.
//! - **Writes.** A row is written only after `Columns::make_ready` has covered it. Slots come from the
//!   layout that the buffers were made for, and an operation writes its slot's width.

use super::columns::{Columns, MAX_OFFSET, past_offsets};
use crate::decode::input::Input;
use crate::decode::program::arrow::layout::{SlotId, Span};
use crate::decode::program::arrow::ops::{Extent, List, Op, Rare, Skipped, Target};
use crate::decode::unchecked::{
    LANES, LengthHint, Portable, Processor, Stop, boolean, int, little_endian, presence, symbol, take, unlikely,
    with_length, with_short_length, zigzag,
};
use crate::decode::{Refusal, Run, Walker};
use crate::error::Result;
use crate::schema::{Number, exact_double};
use crate::varint::unzigzag;

pub(super) struct Kernel<'a> {
    pub(super) columns: &'a mut Columns,
    pub(super) walker: Walker<'a>,
    pub(super) runs: &'a mut [Run],
    /// The run that a single lane is in.
    pub(super) current: usize,
    /// Why the kernel stopped, unless it was invalid input.
    pub(super) refusal: Option<Refusal>,
}

/// One of the blocks that are decoded side by side: where its next record is, and the row that it goes to.
#[derive(Clone, Copy)]
struct Lane {
    at: *const u8,
    end: *const u8,
    row: usize,
    run: usize,
}

/// The interpreter, built for one kind of processor.
trait Interpreter: Processor {
    /// Decodes `rows` rows from `row` on, and returns where they end.
    unsafe fn one(
        kernel: &mut Kernel<'_>,
        ops: &[Op],
        at: *const u8,
        end: *const u8,
        row: usize,
        rows: usize,
    ) -> Result<*const u8, Stop>;
    unsafe fn several(kernel: &mut Kernel<'_>, ops: &[Op], lanes: &mut [Lane; LANES], rows: usize) -> Result<(), Stop>;
}

macro_rules! interpreter {
    ($name:ty $(, $features:literal)?) => {
        impl Interpreter for $name {
            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn one(
                kernel: &mut Kernel<'_>,
                ops: &[Op],
                at: *const u8,
                end: *const u8,
                row: usize,
                rows: usize,
            ) -> Result<*const u8, Stop> {
                let mut lanes = [Lane { at, end, row, run: 0 }];
                // SAFETY: the caller's promise is the same.
                unsafe { interpret::<Self, 1>(kernel, ops, &mut lanes, rows) }.map(|()| lanes[0].at)
            }

            #[inline(never)]
            $(#[target_feature(enable = $features)])?
            unsafe fn several(
                kernel: &mut Kernel<'_>,
                ops: &[Op],
                lanes: &mut [Lane; LANES],
                rows: usize,
            ) -> Result<(), Stop> {
                // SAFETY: the caller's promise is the same.
                unsafe { interpret::<Self, LANES>(kernel, ops, lanes, rows) }
            }
        }
    };
}

interpreter!(Portable);
#[cfg(target_arch = "x86_64")]
interpreter!(crate::decode::unchecked::Avx2, "avx2,bmi1,bmi2");

impl Kernel<'_> {
    /// Decodes the runs into the rows that were made ready for them. `portable` rules out special instructions.
    pub(super) fn decode(&mut self, buffer: &[u8], portable: bool) -> Result<(), Stop> {
        let program = self.columns.program.clone();
        let root = self.columns.scopes[0];
        assert!(
            self.runs
                .iter()
                .all(|run| run.data.start <= run.data.end && run.data.end + program.padding <= buffer.len())
        );
        assert!(self.runs.iter().map(|run| run.count).sum::<u64>() == (root.ready - root.kept) as u64);
        #[cfg(target_arch = "x86_64")]
        if !portable && crate::decode::unchecked::has_fast_avx2() {
            // SAFETY: the assertions establish both rules, and the processor was checked.
            return unsafe { self.schedule::<crate::decode::unchecked::Avx2>(&program.ops, buffer) };
        }
        let _ = portable;
        // SAFETY: the assertions establish both rules.
        unsafe { self.schedule::<Portable>(&program.ops, buffer) }
    }

    unsafe fn schedule<I: Interpreter>(&mut self, ops: &[Op], buffer: &[u8]) -> Result<(), Stop> {
        let base = buffer.as_ptr();
        let in_lockstep = self.columns.program.has_several_lanes();
        let mut lanes = [Lane { at: base, end: base, row: 0, run: 0 }; LANES];
        let mut rows_left = [0; LANES];
        let (mut active, mut next_run, mut next_row) = (0, 0, self.columns.scopes[0].kept);
        loop {
            while active < (if in_lockstep { LANES } else { 1 }) && next_run < self.runs.len() {
                let Run { ref data, count, .. } = self.runs[next_run];
                let (at, end) = (base.wrapping_add(data.start), base.wrapping_add(data.end));
                (lanes[active], rows_left[active]) = (Lane { at, end, row: next_row, run: next_run }, count as usize);
                (active, next_run, next_row) = (active + 1, next_run + 1, next_row + count as usize);
            }
            if active == LANES {
                let rows = rows_left.into_iter().min().unwrap_or(0);
                // SAFETY: each lane has at least `rows` rows left, inside its run.
                unsafe { I::several(self, ops, &mut lanes, rows)? };
                rows_left = rows_left.map(|left| left - rows);
            } else if let Some(lane) = lanes[..active].last_mut() {
                self.current = lane.run;
                let rows = std::mem::take(&mut rows_left[active - 1]);
                // SAFETY: these are the rest of the run's rows.
                lane.at = unsafe { I::one(self, ops, lane.at, lane.end, lane.row, rows)? };
            } else {
                return Ok(());
            }
            for index in (0..active).rev() {
                if rows_left[index] == 0 {
                    let (lane, run) = (lanes[index], &mut self.runs[lanes[index].run]);
                    if run.is_last && lane.at != lane.end {
                        return Err(Stop);
                    }
                    run.data.start = lane.at.addr() - base.addr();
                    active -= 1;
                    (lanes[index], rows_left[index]) = (lanes[active], rows_left[active]);
                }
            }
        }
    }

    #[cold]
    fn refuse(&mut self, refusal: impl Into<Refusal>) -> Stop {
        self.refusal = Some(refusal.into());
        Stop
    }

    fn count_empty(&mut self, values: u64) -> Result<(), Stop> {
        let total = &mut self.runs[self.current].empty_items;
        *total = total.saturating_add(values);
        if *total > self.columns.options.max_empty_items as u64 { Err(Stop) } else { Ok(()) }
    }

    #[inline(always)]
    unsafe fn length_hint(&self, target: &Target) -> LengthHint {
        // SAFETY: operations name only their layout's slots.
        unsafe { *self.columns.length_hints.get_unchecked(target.values as usize) }
    }

    /// The address of row 0 of a slot.
    #[inline(always)]
    unsafe fn row_zero<T>(&self, slot: SlotId) -> *mut T {
        // SAFETY: operations name only their layout's slots.
        unsafe { self.columns.row_zeros.get_unchecked(slot as usize).cast() }
    }
}

/// Runs `$body` in each lane. A loop that the compiler left rolled would keep all pointers in memory.
macro_rules! each_lane {
    ($lanes:ident, |$lane:ident| $body:expr) => {{
        each_lane!($lanes, $lane, $body, 0 1 2 3);
    }};
    ($lanes:ident, $lane:ident, $body:expr, $($index:literal)*) => {
        const { assert!(LANES == [$($index),*].len()) };
        $(if let Some($lane) = $lanes.get_mut($index) {
            $body;
        })*
    };
}

/// Reads a value in every lane with `$read`, and stores it if the operation has a `$type`.
macro_rules! leaf {
    (
        $kernel:ident, $lanes:ident, $target:expr, $optional:literal, $($type:ty)?,
        |$lane:ident, $present:ident| $read:expr
    ) => {{
        let Target { values: _values, validity: _validity, null_tag } = *$target;
        let _store = ($(
            $kernel.row_zero::<$type>(_values),
            if $optional { $kernel.row_zero::<u8>(_validity) } else { std::ptr::null_mut() }
        )?);
        each_lane!($lanes, |$lane| {
            let $present = presence::<$optional>(&mut $lane.at, null_tag)?;
            let _value = $read;
            $(
                <*mut $type>::wrapping_add(_store.0, $lane.row).write(_value);
                if $optional {
                    _store.1.wrapping_add($lane.row).write($present as u8);
                }
            )?
        });
    }};
}

#[inline(always)]
unsafe fn interpret<I: Interpreter, const N: usize>(
    kernel: &mut Kernel<'_>,
    ops: &[Op],
    state: &mut [Lane; N],
    rows: usize,
) -> Result<(), Stop> {
    let mut lanes = *state;
    for _ in 0..rows {
        /// Matches each pair of a required and an optional operation to one body.
        macro_rules! dispatch {
            (
                $op:ident, $target:ident;
                $($required:ident | $optional:ident ($($extra:ident)?) $(-> $type:ty)?:
                    |$lane:ident, $present:ident| $read:expr;)*
                @others $($other:pat => $action:expr,)*
            ) => {
                match $op {
                    $(Op::$required($target $(, $extra)?) =>
                        leaf!(kernel, lanes, $target, false, $($type)?, |$lane, $present| $read),
                    Op::$optional($target $(, $extra)?) =>
                        leaf!(kernel, lanes, $target, true, $($type)?, |$lane, $present| $read),)*
                    $($other => $action,)*
                }
            };
        }
        for op in ops {
            // SAFETY: by the module's two rules.
            unsafe {
                dispatch! { op, target;
                    Boolean | OptionalBoolean() -> u8: |lane, present| boolean(&mut lane.at, present)?;
                    Int | OptionalInt() -> i32: |lane, present| int::<I>(&mut lane.at, present)?;
                    IntAsLong | OptionalIntAsLong() -> i64: |lane, present| int::<I>(&mut lane.at, present)?.into();
                    Long | OptionalLong() -> i64: |lane, present| unzigzag(zigzag::<I>(&mut lane.at, present)?);
                    Float | OptionalFloat() -> u32: |lane, present| little_endian::<4>(&mut lane.at, present) as u32;
                    Double | OptionalDouble() -> u64: |lane, present| little_endian::<8>(&mut lane.at, present);
                    Bytes | OptionalBytes() -> Span:
                        |lane, present| span(
                            with_short_length::<I>(&mut lane.at, lane.end, present, kernel.length_hint(target))?,
                            present,
                        );
                    Fixed | OptionalFixed(size) -> Span:
                        |lane, present| span(take(&mut lane.at, lane.end, u64::from(*size) * present)?, present);
                    Enum | OptionalEnum(table) -> u32: |lane, present| symbol::<I>(&mut lane.at, table, present)?;
                    SkipLong | OptionalSkipLong(): |lane, present| zigzag::<I>(&mut lane.at, present)?;
                    SkipBytes | OptionalSkipBytes(): |lane, present| with_length::<I>(&mut lane.at, lane.end, present)?;
                    SkipSmall | OptionalSkipSmall(size):
                        |lane, present| lane.at = lane.at.add((u64::from(*size) * present) as usize);
                    @others
                    Op::SkipAll(values) => skip_all::<I, N>(values, &mut lanes)?,
                    &Op::Present(slot) => each_lane!(lanes, |lane| {
                        kernel.row_zero::<u8>(slot).wrapping_add(lane.row).write(1);
                    }),
                    Op::Union(branches) => each_lane!(lanes, |lane| {
                        let index = zigzag::<I>(&mut lane.at, 1)?.rotate_right(1);
                        let branch = usize::try_from(index).ok().and_then(|index| branches.get(index)).ok_or(Stop)?;
                        if !branch.is_empty() {
                            enter::<N>(kernel, lane);
                            lane.at = I::one(kernel, branch, lane.at, lane.end, lane.row, 1)?;
                        }
                    }),
                    Op::List(list) => each_lane!(lanes, |lane| {
                        enter::<N>(kernel, lane);
                        lane.at = items::<I>(kernel, list, lane.at, lane.end, lane.row)?;
                    }),
                    Op::Rare(op) => each_lane!(lanes, |lane| {
                        enter::<N>(kernel, lane);
                        lane.at = rare::<I>(kernel, op, lane.at, lane.end, lane.row)?;
                    }),
                }
            }
        }
        each_lane!(lanes, |lane| {
            if lane.at > lane.end {
                unlikely();
                return Err(Stop);
            }
            lane.row += 1;
        });
    }
    *state = lanes;
    Ok(())
}

#[inline(always)]
unsafe fn skip_all<I: Interpreter, const N: usize>(values: &[Skipped], lanes: &mut [Lane; N]) -> Result<(), Stop> {
    macro_rules! step_over {
        ($extent:expr, $optional:literal, $null_tag:expr) => {
            match $extent {
                Extent::Integer => each_lane!(lanes, |lane| {
                    let present = presence::<$optional>(&mut lane.at, $null_tag)?;
                    zigzag::<I>(&mut lane.at, present)?;
                }),
                Extent::WithLength => each_lane!(lanes, |lane| {
                    let present = presence::<$optional>(&mut lane.at, $null_tag)?;
                    with_length::<I>(&mut lane.at, lane.end, present)?;
                }),
                Extent::Small(size) => each_lane!(lanes, |lane| {
                    let present = presence::<$optional>(&mut lane.at, $null_tag)?;
                    lane.at = lane.at.add((u64::from(size) * present) as usize);
                }),
            }
        };
    }
    for value in values {
        // SAFETY: by the module's rule for reads. The padding counts each of these values.
        unsafe {
            match value.null_tag {
                Some(null_tag) => step_over!(value.extent, true, null_tag),
                None => step_over!(value.extent, false, 0),
            }
        }
    }
    Ok(())
}

/// Tells the kernel which run a lane that goes on alone is in.
#[inline(always)]
fn enter<const N: usize>(kernel: &mut Kernel<'_>, lane: &Lane) {
    if N > 1 {
        kernel.current = lane.run;
    }
}

/// A length past 32 bits is cut here. `ArrowOutput::append` refuses records that large beforehand.
#[inline(always)]
fn span((start, length): (*const u8, u64), present: u64) -> Span {
    Span { start, length: length as u32, mark: present as u32 }
}

#[inline(always)]
unsafe fn items<I: Interpreter>(
    kernel: &mut Kernel<'_>,
    list: &List,
    mut at: *const u8,
    end: *const u8,
    row: usize,
) -> Result<*const u8, Stop> {
    let mut length = 0;
    // SAFETY: by the module's two rules. Each turn ends with the item's own check of the read pointer.
    unsafe {
        while let bits @ 1.. = zigzag::<I>(&mut at, 1)? {
            let count = unzigzag(bits).unsigned_abs();
            if bits & 1 == 1 {
                unlikely();
                zigzag::<I>(&mut at, 1)?;
            }
            if list.empty_weight == 0 {
                take(&mut { at }, end, count)?;
            } else {
                kernel.count_empty(count.saturating_mul(list.empty_weight))?;
            }
            let mut first = 0;
            if let Some((_, scope)) = list.target {
                let fill = &mut kernel.columns.scopes[scope as usize];
                let needed = fill.used.saturating_add(count as usize);
                first = std::mem::replace(&mut fill.used, needed);
                if needed > fill.ready {
                    kernel.columns.make_ready(scope, needed).map_err(|refusal| kernel.refuse(refusal))?;
                }
                length += count as u32;
            }
            at = I::one(kernel, &list.item, at, end, first, count as usize)?;
        }
        if let Some((lengths, _)) = list.target {
            kernel.row_zero::<u32>(lengths).wrapping_add(row).write(length);
        }
    }
    Ok(at)
}

#[inline(never)]
unsafe fn rare<I: Interpreter>(
    kernel: &mut Kernel<'_>,
    op: &Rare,
    mut at: *const u8,
    end: *const u8,
    row: usize,
) -> Result<*const u8, Stop> {
    // SAFETY: by the module's two rules. A default was encoded by us, and is padded.
    unsafe {
        match *op {
            Rare::ToFloat { from, to, values } => {
                let (float, double) = match from {
                    Number::Float => (0.0, f32::from_bits(little_endian::<4>(&mut at, 1) as u32).into()),
                    Number::Int => int::<Portable>(&mut at, 1).map(|whole| (whole as f32, whole.into()))?,
                    _ => zigzag::<Portable>(&mut at, 1).map(unzigzag).map(|whole| (whole as f32, whole as f64))?,
                };
                match to {
                    Number::Float => kernel.row_zero::<f32>(values).wrapping_add(row).write(float),
                    _ => kernel.row_zero::<f64>(values).wrapping_add(row).write(double),
                }
            }
            Rare::ExactDouble(values) => {
                let double = exact_double(unzigzag(zigzag::<Portable>(&mut at, 1)?)).ok_or(Stop)?;
                kernel.row_zero::<f64>(values).wrapping_add(row).write(double);
            }
            Rare::FinerUnit(finer, values) => {
                let time = match finer.is_int {
                    true => int::<Portable>(&mut at, 1)?.into(),
                    false => unzigzag(zigzag::<Portable>(&mut at, 1)?),
                };
                kernel.row_zero::<i64>(values).wrapping_add(row).write(time.checked_mul(finer.factor).ok_or(Stop)?);
            }
            Rare::WiderDecimal(wider, spans) => {
                let stored = match wider.from_size {
                    Some(size) => take(&mut at, end, size as u64)?,
                    None => with_length::<Portable>(&mut at, end, 1)?,
                };
                kernel
                    .row_zero::<Span>(spans)
                    .wrapping_add(row)
                    .write(Span { mark: 1 + wider.shift, ..span(stored, 1) });
            }
            Rare::Default { ref encoded, length, ref ops } => {
                let empty_items = std::mem::take(&mut kernel.runs[kernel.current].empty_items);
                I::one(kernel, ops, encoded.as_ptr(), encoded.as_ptr().add(length), row, 1)?;
                kernel.runs[kernel.current].empty_items = empty_items;
            }
            Rare::Json { node, spans, depth } => {
                let length = walk(kernel, at, end, depth, |walker, input| walker.value(node, input, &mut ()))?;
                if length > MAX_OFFSET {
                    return Err(kernel.refuse(past_offsets()));
                }
                let span = Span { start: at, length: length as u32, mark: node.0 + 1 };
                kernel.row_zero::<Span>(spans).wrapping_add(row).write(span);
                at = at.add(length);
            }
            Rare::Skip { writer, depth } => {
                at = at.add(walk(kernel, at, end, depth, |walker, input| walker.skip(writer, input))?);
            }
            Rare::Empty(weight) => kernel.count_empty(weight)?,
            Rare::Fail => return Err(Stop),
        }
    }
    Ok(at)
}

/// Lets the walker read one value, and returns its length.
unsafe fn walk(
    kernel: &mut Kernel<'_>,
    at: *const u8,
    end: *const u8,
    depth: usize,
    read: impl FnOnce(&mut Walker<'_>, &mut Input<'_>) -> Result<()>,
) -> Result<usize, Stop> {
    let available = end.addr().checked_sub(at.addr()).ok_or(Stop)?;
    // SAFETY: the read pointer is inside its block, which ends at `end`.
    let mut input = Input(unsafe { std::slice::from_raw_parts(at, available) });
    kernel.walker.resume(depth, kernel.runs[kernel.current].empty_items);
    read(&mut kernel.walker, &mut input).map_err(|error| kernel.refuse(error))?;
    kernel.runs[kernel.current].empty_items = kernel.walker.empty_items;
    Ok(available - input.0.len())
}
