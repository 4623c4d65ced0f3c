//! The operations that few schemas have, which one lane runs by a call.

use super::state::{Interpreter, Kernel};
use crate::decode::Walker;
use crate::decode::arrow::columns::{MAX_OFFSET, past_offsets};
use crate::decode::input::Input;
use crate::decode::program::arrow::layout::{SlotId, lengths_of, marks_of};
use crate::decode::program::arrow::ops::Rare;
use crate::decode::unchecked::{Stop, int, little_endian, take, with_length, zigzag};
use crate::error::Result;
use crate::processor::Portable;
use crate::schema::{Number, exact_double};
use crate::varint::unzigzag;

#[inline(never)]
pub(super) unsafe fn run<I: Interpreter>(
    kernel: &mut Kernel<'_>,
    op: &Rare,
    mut at: *const u8,
    row: usize,
) -> Result<*const u8, Stop> {
    let (slots, end) = (kernel.slots(), kernel.end);
    // SAFETY: by the kernel's two rules. A default was encoded by us, and is padded.
    unsafe {
        let write_marked = |spans: SlotId, (start, length): (*const u8, u64), mark: u32| {
            slots.write(spans, row, start);
            slots.write(lengths_of(spans), row, length as u32);
            slots.write(marks_of(spans), row, mark);
        };
        match *op {
            Rare::ToFloat { from, to, values } => {
                let (float, double) = match from {
                    Number::Float => (0.0, f32::from_bits(little_endian::<4>(&mut at, 1) as u32).into()),
                    Number::Int => int::<Portable>(&mut at, 1).map(|whole| (whole as f32, whole.into()))?,
                    _ => zigzag::<Portable>(&mut at, 1).map(unzigzag).map(|whole| (whole as f32, whole as f64))?,
                };
                match to {
                    Number::Float => slots.write::<f32>(values, row, float),
                    _ => slots.write::<f64>(values, row, double),
                }
            }
            Rare::ExactDouble(values) => {
                slots.write::<f64>(values, row, exact_double(unzigzag(zigzag::<Portable>(&mut at, 1)?)).ok_or(Stop)?);
            }
            Rare::FinerUnit(finer, values) => {
                let time = match finer.is_int {
                    true => int::<Portable>(&mut at, 1)?.into(),
                    false => unzigzag(zigzag::<Portable>(&mut at, 1)?),
                };
                slots.write::<i64>(values, row, time.checked_mul(finer.factor).ok_or(Stop)?);
            }
            Rare::Decimal { size, shift, spans } => {
                let stored = match size {
                    Some(size) => take(&mut at, end, size as u64)?,
                    None => with_length::<Portable>(&mut at, end, 1)?,
                };
                write_marked(spans, stored, 1 + shift);
            }
            Rare::Default { ref encoded, length, ref ops } => {
                let empty_items = std::mem::take(kernel.empty_items(kernel.lane));
                kernel.end = encoded.as_ptr().add(length);
                I::alone(kernel, ops, encoded.as_ptr(), row, 1)?;
                kernel.end = end;
                *kernel.empty_items(kernel.lane) = empty_items;
            }
            Rare::Json { node, spans, depth } => {
                let length = walk(kernel, at, depth, |walker, input| walker.value(node, input, &mut ()))?;
                if length > MAX_OFFSET {
                    return Err(kernel.refuse(past_offsets()));
                }
                write_marked(spans, (at, length as u64), 1 + node.0);
                at = at.add(length);
            }
            Rare::Skip { writer, depth } => {
                at = at.add(walk(kernel, at, depth, |walker, input| walker.skip(writer, input))?);
            }
            Rare::Empty(weight) => kernel.count_empty(kernel.lane, weight)?,
            Rare::Fail => return Err(Stop),
        }
    }
    Ok(at)
}

/// Lets the walker read one value, and returns its length.
unsafe fn walk(
    kernel: &mut Kernel<'_>,
    at: *const u8,
    depth: usize,
    read: impl FnOnce(&mut Walker<'_>, &mut Input<'_>) -> Result<()>,
) -> Result<usize, Stop> {
    let available = kernel.end.addr().checked_sub(at.addr()).ok_or(Stop)?;
    // SAFETY: the read pointer is inside the input.
    let mut input = Input(unsafe { std::slice::from_raw_parts(at, available) });
    let empty_items = *kernel.empty_items(kernel.lane);
    kernel.walker.resume(depth, empty_items);
    read(&mut kernel.walker, &mut input).map_err(|error| kernel.refuse(error))?;
    *kernel.empty_items(kernel.lane) = kernel.walker.empty_items;
    Ok(available - input.0.len())
}
