//! The loop that takes one operation at a time, and runs it in every lane.

use std::hint::select_unpredictable;

use super::state::{Interpreter, Kernel, Lane};
use super::{nested, rare};
use crate::decode::program::arrow::layout::lengths_of;
use crate::decode::program::arrow::ops::{Extent, Op, Skipped, Target};
use crate::decode::unchecked::{
    LengthHint, Stop, boolean, int, little_endian, presence, symbol, take, with_length, with_short_length, zigzag,
};
use crate::lanes::{each_lane, unlikely};
use crate::varint::unzigzag;

/// What [`Interpreter::together`] does.
#[inline(always)]
pub(super) unsafe fn interpret<I: Interpreter, const N: usize>(
    kernel: &mut Kernel<'_>,
    ops: &[Op],
    given: &mut [Lane; N],
    turns: usize,
) -> Result<(), Stop> {
    let (slots, end, mut lanes, mut turn) = (kernel.slots(), kernel.end, *given, 0);

    /// Reads a value in every lane, and stores it as a type, as a span, or not at all.
    macro_rules! leaf {
        ($target:ident, $optional:literal, |$at:ident, $present:ident| $read:expr $(=> $($store:tt)+)?) => {{
            let Target { values: _values, validity: _validity, null_tag } = *$target;
            let _store = leaf!(@store _values, _validity, $optional $(, $($store)+)?);
            each_lane!(index < N => {
                let Lane { at: $at, row, .. } = &mut lanes[index];
                let $present = presence::<$optional>($at, null_tag)?;
                _store(*row, $read, $present);
            });
        }};
        (@store $values:ident, $validity:ident, $optional:literal) => {
            |_, _, _| ()
        };
        (@store $values:ident, $validity:ident, $optional:literal, span) => {{
            let starts = slots.row_zero::<*const u8>($values);
            let lengths = leaf!(@store { lengths_of($values) }, $validity, $optional, u32);
            // A length past 32 bits is cut here. `ArrowOutput::append` refuses records that large beforehand.
            move |row, (start, length): (*const u8, u64), present| {
                starts.add(row).write(start);
                lengths(row, length as u32, present);
            }
        }};
        (@store $values:tt, $validity:ident, $optional:literal, $type:ty) => {{
            let values = slots.row_zero::<$type>($values);
            let validity = if $optional { slots.row_zero::<u8>($validity) } else { std::ptr::null_mut() };
            move |row, value, present: u64| {
                values.add(row).write(value);
                if $optional {
                    validity.add(row).write(present as u8);
                }
            }
        }};
    }
    macro_rules! bytes {
        ($target:ident, $optional:literal $(=> $store:ident)?) => {{
            let hint = kernel.length_hint($target.values);
            match hint.get() {
                LengthHint::OneByte => leaf!($target, $optional, |at, present| {
                    with_short_length::<I>(at, end, present, hint)?
                } $(=> $store)?),
                LengthHint::Longer => leaf!($target, $optional, |at, present| {
                    with_length::<I>(at, end, present)?
                } $(=> $store)?),
            }
        }};
    }
    /// Matches each pair of a required and an optional operation to one body.
    macro_rules! dispatch {
        (
            $op:ident, $target:ident;
            $($required:ident | $optional:ident ($($extra:ident)?) $(-> $store:ident)?:
                |$at:ident, $present:ident| $read:expr;)*
            @others $($other:pat => $action:expr,)*
        ) => {
            match $op {
                $(Op::$required($target $(, $extra)?) => leaf!($target, false, |$at, $present| $read $(=> $store)?),
                Op::$optional($target $(, $extra)?) => leaf!($target, true, |$at, $present| $read $(=> $store)?),)*
                $($other => $action,)*
            }
        };
    }

    loop {
        for op in ops {
            // SAFETY: by the kernel's two rules.
            unsafe {
                dispatch! { op, target;
                    Boolean | OptionalBoolean() -> u8: |at, present| boolean(at, present)?;
                    Int | OptionalInt() -> i32: |at, present| int::<I>(at, present)?;
                    IntAsLong | OptionalIntAsLong() -> i64: |at, present| int::<I>(at, present)?.into();
                    Long | OptionalLong() -> i64: |at, present| unzigzag(zigzag::<I>(at, present)?);
                    Float | OptionalFloat() -> u32: |at, present| little_endian::<4>(at, present) as u32;
                    Double | OptionalDouble() -> u64: |at, present| little_endian::<8>(at, present);
                    Fixed | OptionalFixed(size) -> span: |at, present| take(at, end, u64::from(*size) * present)?;
                    Enum | OptionalEnum(table) -> u32: |at, present| symbol::<I>(at, table, present)?;
                    SkipLong | OptionalSkipLong(): |at, present| zigzag::<I>(at, present)?;
                    SkipSmall | OptionalSkipSmall(size):
                        |at, present| *at = at.add((u64::from(*size) * present) as usize);
                    @others
                    Op::Bytes(target) => bytes!(target, false => span),
                    Op::OptionalBytes(target) => bytes!(target, true => span),
                    Op::SkipBytes(target) => bytes!(target, false),
                    Op::OptionalSkipBytes(target) => bytes!(target, true),
                    Op::SkipAll(values) => skip_all::<I, N>(kernel, values, &mut lanes)?,
                    &Op::Present(slot) => {
                        let validity = slots.row_zero::<u8>(slot);
                        each_lane!(index < N => validity.add(lanes[index].row).write(1))
                    },
                    Op::Nullable(null_tag, body) => nested::nullable::<I, N>(kernel, *null_tag, body, &mut lanes)?,
                    Op::Union(branches) => nested::union::<I, N>(kernel, branches, &mut lanes)?,
                    Op::List(list) => nested::list::<I, N>(kernel, list, &mut lanes)?,
                    Op::Rare(op) => each_lane!(index < N => {
                        kernel.enter::<N>(index);
                        lanes[index].at = rare::run::<I>(kernel, op, lanes[index].at, lanes[index].row)?;
                    }),
                }
            }
        }
        let mut furthest = lanes[0].at;
        each_lane!(index < N => furthest = furthest.max(lanes[index].at));
        if furthest > end {
            unlikely();
            return Err(Stop);
        }
        turn += 1;
        if turn >= turns {
            each_lane!(index < N => given[index].at = lanes[index].at);
            return Ok(());
        }
        // `given` keeps the start of each lane's row, so that a lane with no further row can go back to it.
        each_lane!(index < N => {
            let goes_on = N == 1 || turn < given[index].rows;
            lanes[index].at = select_unpredictable(goes_on, lanes[index].at, given[index].at);
            lanes[index].row += usize::from(goes_on);
            given[index].at = lanes[index].at;
        });
    }
}

#[inline(always)]
unsafe fn skip_all<I: Interpreter, const N: usize>(
    kernel: &Kernel<'_>,
    values: &[Skipped],
    lanes: &mut [Lane; N],
) -> Result<(), Stop> {
    macro_rules! step_over {
        ($extent:expr, $optional:literal, $null_tag:expr) => {
            match $extent {
                Extent::Integer => each_lane!(index < N => {
                    let present = presence::<$optional>(&mut lanes[index].at, $null_tag)?;
                    zigzag::<I>(&mut lanes[index].at, present)?;
                }),
                Extent::WithLength(column) => match (kernel.length_hint(column.into()), kernel.end) {
                    (hint, end) if matches!(hint.get(), LengthHint::OneByte) => each_lane!(index < N => {
                        let present = presence::<$optional>(&mut lanes[index].at, $null_tag)?;
                        with_short_length::<I>(&mut lanes[index].at, end, present, hint)?;
                    }),
                    (_, end) => each_lane!(index < N => {
                        let present = presence::<$optional>(&mut lanes[index].at, $null_tag)?;
                        with_length::<I>(&mut lanes[index].at, end, present)?;
                    }),
                },
                Extent::Small(size) => each_lane!(index < N => {
                    let present = presence::<$optional>(&mut lanes[index].at, $null_tag)?;
                    lanes[index].at = lanes[index].at.add((u64::from(size) * present) as usize);
                }),
            }
        };
    }
    for value in values {
        // SAFETY: by the kernel's rule for reads. The padding counts each of these values.
        unsafe {
            match value.null_tag {
                Some(null_tag) => step_over!(value.extent, true, null_tag),
                None => step_over!(value.extent, false, 0),
            }
        }
    }
    Ok(())
}
