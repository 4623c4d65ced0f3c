//! Joins a long row of skips into one operation, which saves the dispatch of each.

use super::ops::{Extent, Op, Skipped};

/// Fewer skips in a row than this are quicker one by one.
const MIN_JOINED: usize = 12;

fn skipped(op: &Op) -> Option<Skipped> {
    let (extent, null_tag) = match *op {
        Op::SkipLong(_) => (Extent::Integer, None),
        Op::OptionalSkipLong(target) => (Extent::Integer, Some(target.null_tag)),
        Op::SkipBytes(target) => (Extent::WithLength(target.values as u16), None),
        Op::OptionalSkipBytes(target) => (Extent::WithLength(target.values as u16), Some(target.null_tag)),
        Op::SkipSmall(_, size) => (Extent::Small(size), None),
        Op::OptionalSkipSmall(target, size) => (Extent::Small(size), Some(target.null_tag)),
        _ => return None,
    };
    Some(Skipped { extent, null_tag })
}

/// Appends `more` to `ops`.
pub(super) fn join(ops: &mut Vec<Op>, more: impl IntoIterator<Item = Op>) {
    for op in more {
        match (ops.last_mut(), skipped(&op)) {
            (Some(Op::SkipAll(earlier)), Some(later)) => earlier.push(later),
            _ => ops.push(op),
        }
        if let Some(start) = ops.len().checked_sub(MIN_JOINED)
            && let Some(values) = ops[start..].iter().map(skipped).collect()
        {
            ops.splice(start.., [Op::SkipAll(values)]);
        }
    }
}
