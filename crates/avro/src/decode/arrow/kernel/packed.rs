//! Long lists of plain numbers, which one lane decodes with no dispatch.

use super::state::{Interpreter, Kernel, Lane};
use crate::decode::program::arrow::ops::Op;
use crate::decode::unchecked::{Stop, each_integer, narrow, take};
use crate::varint::unzigzag;

/// Shorter lists are quicker side by side.
pub(super) const MIN_ITEMS: usize = 8;

/// Runs `op` for all of the lane's rows, and returns where they end.
#[inline(always)]
pub(super) unsafe fn decode<I: Interpreter>(kernel: &mut Kernel<'_>, op: &Op, lane: Lane) -> Result<*const u8, Stop> {
    let (slots, end, Lane { mut at, row, rows }) = (kernel.slots(), kernel.end, lane);
    macro_rules! copy {
        ($target:ident, $type:ty) => {{
            // The count was checked against the input, so the product is far from overflowing.
            let (start, bytes) = take(&mut at, end, (rows * size_of::<$type>()) as u64)?;
            slots
                .row_zero::<$type>($target.values)
                .add(row)
                .cast::<u8>()
                .copy_from_nonoverlapping(start, bytes as usize);
        }};
    }
    macro_rules! integers {
        ($target:ident, $type:ty, |$bits:ident| $value:expr) => {{
            let values = slots.row_zero::<$type>($target.values).add(row);
            each_integer::<I>(
                &mut at,
                end,
                rows,
                #[inline(always)]
                |index, $bits| {
                    values.add(index).write($value);
                    Ok(())
                },
            )?
        }};
    }
    // SAFETY: by the kernel's two rules.
    unsafe {
        match op {
            Op::Float(target) if cfg!(target_endian = "little") => copy!(target, f32),
            Op::Double(target) if cfg!(target_endian = "little") => copy!(target, f64),
            Op::Int(target) => integers!(target, i32, |bits| narrow(bits)?),
            Op::IntAsLong(target) => integers!(target, i64, |bits| narrow(bits)?.into()),
            Op::Long(target) => integers!(target, i64, |bits| unzigzag(bits)),
            Op::SkipLong(_) => each_integer::<I>(&mut at, end, rows, |_, _| Ok(()))?,
            &Op::SkipSmall(_, size) => take(&mut at, end, rows as u64 * u64::from(size)).map(drop)?,
            _ => at = I::alone(kernel, std::slice::from_ref(op), at, row, rows)?,
        }
    }
    kernel.packed_bytes += at.addr() - lane.at.addr();
    Ok(at)
}
