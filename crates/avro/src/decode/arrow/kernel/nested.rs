//! Unions and lists, where the lanes have different things to do.
//!
//! A lane that has nothing to do repeats a row of its own, or another lane's. That writes the same values to the same
//! places again, and costs less than the mispredicted branch that would leave the lane out.

use std::hint::select_unpredictable;

use super::packed;
use super::state::{Interpreter, Kernel, Lane};
use crate::decode::program::arrow::ops::{Body, List, Ops};
use crate::decode::unchecked::{Stop, presence, small_zigzag, take, zigzag};
use crate::lanes::{each_lane, unlikely};

/// How many turns the longest lane may keep the others waiting beyond all the rows that they have.
const MAX_IDLE_TURNS: usize = 2;

#[inline(always)]
pub(super) unsafe fn nullable<I: Interpreter, const N: usize>(
    kernel: &mut Kernel<'_>,
    null_tag: u8,
    body: &Body,
    lanes: &mut [Lane; N],
) -> Result<(), Stop> {
    // SAFETY: by the kernel's two rules.
    unsafe {
        each_lane!(index < N => lanes[index].rows = presence::<true>(&mut lanes[index].at, null_tag)? as usize);
        decode_rows::<I, N>(kernel, body, lanes)
    }
}

#[inline(always)]
pub(super) unsafe fn union<I: Interpreter, const N: usize>(
    kernel: &mut Kernel<'_>,
    branches: &[Ops],
    lanes: &mut [Lane; N],
) -> Result<(), Stop> {
    let (mut chosen, mut differences) = ([0; N], 0);
    // SAFETY: by the kernel's two rules.
    unsafe {
        each_lane!(index < N => {
            chosen[index] = small_zigzag::<I>(&mut lanes[index].at)?.rotate_right(1);
            differences |= chosen[index] ^ chosen[0];
        });
        let branch = |index: u64| usize::try_from(index).ok().and_then(|index| branches.get(index)).ok_or(Stop);
        if N > 1 && differences == 0 {
            let mut inner = *lanes;
            I::together(kernel, branch(chosen[0])?, &mut inner, 1)?;
            each_lane!(index < N => lanes[index].at = inner[index].at);
            return Ok(());
        }
        each_lane!(index < N => {
            kernel.enter::<N>(index);
            lanes[index].at = I::alone(kernel, branch(chosen[index])?, lanes[index].at, lanes[index].row, 1)?;
        });
    }
    Ok(())
}

/// Avro writes a list as blocks of items, and then an empty block. Nearly always there is at most one before that.
#[inline(always)]
pub(super) unsafe fn list<I: Interpreter, const N: usize>(
    kernel: &mut Kernel<'_>,
    list: &List,
    lanes: &mut [Lane; N],
) -> Result<(), Stop> {
    let (slots, mut items) = (kernel.slots(), *lanes);
    // SAFETY: by the kernel's two rules.
    unsafe {
        each_lane!(index < N => {
            let Lane { mut at, row, .. } = lanes[index];
            let present = list.null_tag.map_or(Ok(1), |null_tag| presence::<true>(&mut at, null_tag))?;
            items[index] = open_block::<I>(kernel, list, if N == 1 { kernel.lane } else { index }, at, present)?;
            if let Some(target) = &list.target {
                slots.write(target.lengths, row, items[index].rows as u32);
                target.validity.inspect(|&validity| slots.write(validity, row, present as u8));
            }
        });
        decode_rows::<I, N>(kernel, &list.item, &mut items)?;
        each_lane!(index < N => {
            let (Lane { at, rows, .. }, row) = (items[index], lanes[index].row);
            let is_open = u8::from(rows > 0);
            lanes[index].at = if at.read() & is_open.wrapping_neg() == 0 {
                at.add(is_open.into())
            } else {
                unlikely();
                kernel.enter::<N>(index);
                I::run(#[inline(always)] || further_blocks::<I>(kernel, list, at, row))?
            };
        });
    }
    Ok(())
}

#[inline(always)]
unsafe fn further_blocks<I: Interpreter>(
    kernel: &mut Kernel<'_>,
    list: &List,
    mut at: *const u8,
    row: usize,
) -> Result<*const u8, Stop> {
    // SAFETY: by the kernel's two rules. Each turn ends with the item's own check of the read pointer.
    unsafe {
        loop {
            let items = open_block::<I>(kernel, list, kernel.lane, at, 1)?;
            if items.rows == 0 {
                return Ok(items.at);
            }
            if let Some(target) = &list.target {
                let length = kernel.slots().row_zero::<u32>(target.lengths).add(row);
                length.write(length.read().wrapping_add(items.rows as u32));
            }
            at = decode_alone::<I>(kernel, &list.item, items)?;
        }
    }
}

/// Reads a block's count, and takes that many rows of the items' scope.
#[inline(always)]
unsafe fn open_block<I: Interpreter>(
    kernel: &mut Kernel<'_>,
    list: &List,
    lane: usize,
    mut at: *const u8,
    present: u64,
) -> Result<Lane, Stop> {
    // SAFETY: by the kernel's rule for reads, and the compiler made the scope.
    unsafe {
        let bits = zigzag::<I>(&mut at, present)?;
        let mut count = bits >> 1;
        if bits & 1 == 1 {
            // A negative count is followed by the block's size.
            unlikely();
            zigzag::<I>(&mut at, 1)?;
            count += 1;
        }
        if list.empty_weight == 0 {
            take(&mut { at }, kernel.end, count)?;
        } else {
            kernel.count_empty(lane, count.saturating_mul(list.empty_weight))?;
        }
        let rows = count as usize;
        let row = match &list.target {
            Some(target) => kernel.columns.take_rows(target.scope, lane, rows).map_err(|why| kernel.refuse(why))?,
            None => 0,
        };
        Ok(Lane { at, row, rows })
    }
}

/// Decodes each lane's `rows`, which may be none, and moves its `at` past them.
#[inline(always)]
unsafe fn decode_rows<I: Interpreter, const N: usize>(
    kernel: &mut Kernel<'_>,
    body: &Body,
    lanes: &mut [Lane; N],
) -> Result<(), Stop> {
    let (mut least, mut most, mut total, mut busy) = (usize::MAX, 0, 0usize, lanes[0]);
    each_lane!(index < N => {
        let Lane { at, row, rows } = lanes[index];
        (least, most, total) = (least.min(rows), most.max(rows), total.wrapping_add(rows));
        busy.at = select_unpredictable(rows > 0, at, busy.at);
        busy.row = select_unpredictable(rows > 0, row, busy.row);
    });
    let turns = match body.is_repeatable {
        _ if N == 1 || (body.is_packed && total >= N * packed::MIN_ITEMS) => 0,
        true => most.min(total.wrapping_sub(most).wrapping_add(MAX_IDLE_TURNS)),
        false => least,
    };
    // SAFETY: each lane decodes rows of its own, or the first row of a lane that has one.
    unsafe {
        if turns > 0 {
            let mut inner = *lanes;
            each_lane!(index < N => {
                let Lane { at, row, rows } = &mut inner[index];
                *at = select_unpredictable(*rows > 0, *at, busy.at);
                *row = select_unpredictable(*rows > 0, *row, busy.row);
            });
            I::together(kernel, &body.ops, &mut inner, turns)?;
            each_lane!(index < N => {
                lanes[index].at = select_unpredictable(lanes[index].rows > 0, inner[index].at, lanes[index].at);
            });
        }
        if most > turns {
            each_lane!(index < N => {
                let Lane { at, row, rows } = lanes[index];
                if rows > turns {
                    kernel.enter::<N>(index);
                    let rest = Lane { at, row: row + turns, rows: rows - turns };
                    lanes[index].at = decode_alone::<I>(kernel, body, rest)?;
                }
            });
        }
    }
    Ok(())
}

#[inline(always)]
unsafe fn decode_alone<I: Interpreter>(kernel: &mut Kernel<'_>, body: &Body, lane: Lane) -> Result<*const u8, Stop> {
    // SAFETY: the caller's promise is the same.
    unsafe {
        match &*body.ops {
            [op] if body.is_packed && lane.rows >= packed::MIN_ITEMS => I::run(
                #[inline(always)]
                move || packed::decode::<I>(kernel, op, lane),
            ),
            ops => I::alone(kernel, ops, lane.at, lane.row, lane.rows),
        }
    }
}
