//! Encodes neighbouring fields of short, plain values a column at a time, for a strip of rows.
//!
//! Row by row, each value costs a jump on its type and a guess at whether it is null. Here each row has a slot with room
//! to spare, and one loop without either adds a column's values to all the slots.

use std::cell::RefCell;
use std::ops::Range;

use arrow_array::OffsetSizeTrait;
use arrow_buffer::bit_chunk_iterator::BitChunks;

use super::bytes::{Encoded, long_in_word};
use super::column::{Column, Values};
use crate::error::Result;
use crate::varint;

const ROWS: usize = 128;
const CACHE_LINE: usize = 64;
/// A strip copies each byte twice, which longer text does not make up for.
const MAX_MEAN_LENGTH: usize = 80;
const MAX_LENGTH: usize = 512;
/// The widest move of a fixed size.
const WIDEST: usize = 128;
/// The indices of a union that take one byte.
const SMALL_BRANCHES: u32 = 64;

type Field<'a> = (&'a str, Column<'a>);

/// The values of a record with these fields, each of which has `rows` rows.
pub(super) fn record<'a>(fields: Vec<Field<'a>>, rows: usize) -> Values<'a> {
    let (mut joined, mut fields) = (Vec::with_capacity(fields.len()), fields.into_iter().peekable());
    while fields.peek().is_some() {
        let run = Vec::from_iter(std::iter::from_fn(|| fields.next_if(|(_, column)| rows >= ROWS && is_flat(column))));
        match run.len() {
            0 => joined.extend(fields.next()),
            1 => joined.extend(run),
            _ if joined.is_empty() && fields.peek().is_none() => return in_strips(run, rows),
            _ => joined.push(("", Column::new(in_strips(run, rows), None))),
        }
    }
    Values::Record(joined)
}

/// Whether no value can fail, and most are short.
fn is_flat(column: &Column<'_>) -> bool {
    fn is_short<O: OffsetSizeTrait>(offsets: &[O]) -> bool {
        (offsets[offsets.len() - 1] - offsets[0]).as_usize() <= MAX_MEAN_LENGTH * offsets.len()
    }
    let has_small_branches = column.branch.max(column.null_branch) < Some(SMALL_BRANCHES);
    let takes_nulls = column.nulls.is_none() || column.null_branch.and(column.branch).is_some();
    has_small_branches
        && takes_nulls
        && match column.values {
            Values::Sized(offsets, _) => is_short(offsets),
            Values::LargeSized(offsets, _) => is_short(offsets),
            Values::Record(_) | Values::Other(_) => false,
            _ => true,
        }
}

fn in_strips<'a>(fields: Vec<Field<'a>>, rows: usize) -> Values<'a> {
    let strip = RefCell::new(Strip { rows: 0..0, slot_bytes: 0, slots: Vec::new(), lengths: [0; ROWS] });
    Values::by(move |row, out| {
        let strip = &mut *strip.borrow_mut();
        // A dictionary or a view may jump about, and must not cause a strip for each row.
        if row >= strip.rows.end {
            strip.fill(&fields, row..rows.min(row + ROWS));
        }
        if row < strip.rows.start || strip.slot_bytes == 0 {
            return one_by_one(&fields, row, out);
        }
        let index = row - strip.rows.start;
        out.start_of::<WIDEST>(&strip.slots[index * strip.slot_bytes..], strip.lengths[index])
    })
}

#[cold]
fn one_by_one(fields: &[Field<'_>], row: usize, out: &mut Encoded) -> Result<()> {
    fields.iter().try_for_each(|(name, column)| column.write_one(row, out).map_err(|error| error.in_field(name)))
}

struct Strip {
    rows: Range<usize>,
    /// 0 if one of these rows has a value that is too long.
    slot_bytes: usize,
    slots: Vec<u8>,
    lengths: [usize; ROWS],
}

impl Strip {
    #[inline(never)]
    fn fill(&mut self, fields: &[Field<'_>], rows: Range<usize>) {
        let most: Option<usize> = fields.iter().map(|(_, column)| most_bytes(column, &rows)).sum();
        // An odd number of lines spreads the slots over the whole cache.
        self.slot_bytes = most.map_or(0, |most| ((most + WIDEST).div_ceil(CACHE_LINE) | 1) * CACHE_LINE);
        self.slots.resize(self.slots.len().max(self.slot_bytes * rows.len()), 0);
        (self.rows, self.lengths) = (rows.clone(), [0; ROWS]);
        for (_, column) in fields.iter().filter(|_| most.is_some()) {
            let rows = rows.clone();
            match &column.values {
                Values::Boolean(values) => {
                    self.add(column, rows.map(|row| values.value(row)), |value, to| put([value.into()], to))
                }
                Values::Int(values) => self.add_whole(column, &values[rows]),
                Values::Long(values) => self.add_whole(column, &values[rows]),
                Values::Float(values) => self.add(column, &values[rows], |value, to| put(value.to_le_bytes(), to)),
                Values::Double(values) => self.add(column, &values[rows], |value, to| put(value.to_le_bytes(), to)),
                Values::Sized(offsets, bytes) => self.add_sized(column, offsets, bytes),
                Values::LargeSized(offsets, bytes) => self.add_sized(column, offsets, bytes),
                Values::Record(_) | Values::Other(_) => unreachable!("it is not flat"),
            }
        }
    }

    fn add_whole<T: Copy + Into<i64>>(&mut self, column: &Column<'_>, values: &[T]) {
        let zigzag = |&value: &T| ((value.into() << 1) ^ (value.into() >> 63)) as u64;
        match values.iter().map(zigzag).fold(0, |all, bits| all | bits) {
            ..0x80 => self.add(column, values.iter().map(zigzag), |bits, to| put([bits as u8], to)),
            0x80..0x4000 => self.add(column, values.iter().map(zigzag), |bits, to| put_short(bits as usize, to)),
            _ => self.add(column, values, |&value, to| put_long(value.into(), to)),
        }
    }

    fn add_sized<O: OffsetSizeTrait>(&mut self, column: &Column<'_>, offsets: &[O], bytes: &[u8]) {
        let offsets = &offsets[self.rows.start..=self.rows.end];
        match longest(offsets) {
            ..=16 => self.add_moving::<O, 16>(column, offsets, bytes),
            17..=48 => self.add_moving::<O, 48>(column, offsets, bytes),
            49..=80 => self.add_moving::<O, 80>(column, offsets, bytes),
            _ => self.add_moving::<O, WIDEST>(column, offsets, bytes),
        }
    }

    /// Moves `N` bytes for each value that has no more.
    fn add_moving<O: OffsetSizeTrait, const N: usize>(&mut self, column: &Column<'_>, offsets: &[O], bytes: &[u8]) {
        self.add(
            column,
            offsets.windows(2),
            #[inline(always)]
            |ends, to| {
                let (onward, length) = (&bytes[ends[0].as_usize()..], (ends[1] - ends[0]).as_usize());
                let head = if N < 64 { put([length as u8 * 2], to) } else { put_short(length * 2, to) };
                match onward.first_chunk::<N>() {
                    Some(wide) if length <= N => to[head..][..N].copy_from_slice(wide),
                    _ => to[head..][..length].copy_from_slice(&onward[..length]),
                }
                head + length
            },
        );
    }

    /// `put` gives a value's length, and may write past it. A null's value is written too, and then not counted.
    #[inline(never)]
    fn add<T>(
        &mut self,
        column: &Column<'_>,
        values: impl IntoIterator<Item = T>,
        put: impl Fn(T, &mut [u8]) -> usize,
    ) {
        let slots = self.slots.chunks_exact_mut(self.slot_bytes).zip(&mut self.lengths).zip(values);
        let Some(branch) = column.branch else {
            return slots.for_each(|((slot, length), value)| *length += put(value, &mut slot[*length..]));
        };
        let mut present = column.nulls.as_ref().map_or(u128::MAX, |nulls| {
            let bits = BitChunks::new(nulls.validity(), nulls.offset() + self.rows.start, self.rows.len());
            bits.iter_padded().zip([0, 64]).map(|(word, shift)| u128::from(word) << shift).sum()
        });
        let branches = [column.null_branch.unwrap_or(0), branch].map(|branch| branch as u8 * 2);
        for ((slot, length), value) in slots {
            let is_present = (present & 1) as usize;
            present >>= 1;
            slot[*length] = branches[is_present];
            *length += 1 + (put(value, &mut slot[*length + 1..]) & is_present.wrapping_neg());
        }
    }
}

/// What a value in these rows takes at most, with its branch.
fn most_bytes(column: &Column<'_>, rows: &Range<usize>) -> Option<usize> {
    let longest = match column.values {
        Values::Sized(offsets, _) => longest(&offsets[rows.start..=rows.end]),
        Values::LargeSized(offsets, _) => longest(&offsets[rows.start..=rows.end]),
        _ => return Some(1 + varint::MAX_BYTES),
    };
    (longest <= MAX_LENGTH).then_some(3 + longest)
}

fn longest<O: OffsetSizeTrait>(offsets: &[O]) -> usize {
    offsets[1..].iter().zip(offsets).map(|(&end, &start)| end - start).fold(O::zero(), O::max).as_usize()
}

/// A zigzag number of up to 14 bits.
#[inline(always)]
fn put_short(bits: usize, to: &mut [u8]) -> usize {
    let has_two = usize::from(bits >= 0x80);
    put([(bits & 0x7f | has_two << 7) as u8, (bits >> 7) as u8], to) - 1 + has_two
}

#[inline(always)]
fn put<const N: usize>(bytes: [u8; N], to: &mut [u8]) -> usize {
    to[..N].copy_from_slice(&bytes);
    N
}

#[inline(always)]
fn put_long(value: i64, to: &mut [u8]) -> usize {
    let (word, length, rest) = long_in_word(value);
    put(word, to);
    if rest == 0 {
        return length;
    }
    to[7] |= 0x80;
    put([rest, 1], &mut to[8..]);
    9 + usize::from(rest >> 7)
}

#[cfg(test)]
mod tests {
    use arrow_array::{Array, StringArray};
    use arrow_buffer::NullBuffer;

    use super::*;

    #[test]
    fn strips_hold_what_single_rows_would_in_any_order() {
        const COUNT: usize = 5 * ROWS + 7;
        let mut random = fastrand::Rng::with_seed(1);
        let least_shift = |row: usize| [0, 57, 56, 50, 49, 0][row / ROWS];
        let longs = Vec::from_iter((0..COUNT).map(|row| random.i64(..) >> random.u32(least_shift(row)..64)));
        let doubles = Vec::from_iter((0..COUNT).map(|_| random.f64()));
        let length = |row| {
            if row == 2 * ROWS + 1 { MAX_LENGTH + 1 } else { random.usize(..=[16, 48, 9, 80, 200, 64][row / ROWS]) }
        };
        let texts = StringArray::from_iter_values((0..COUNT).map(length).map(|length| "x".repeat(length)));
        let nulls = NullBuffer::from_iter((0..COUNT + 3).map(|_| random.bool())).slice(3, COUNT);
        let fields = || {
            let plain = || {
                [
                    Values::Long(longs.clone().into()),
                    Values::Sized(texts.value_offsets(), texts.value_data()),
                    Values::Int(longs.iter().map(|&long| long as i32).collect()),
                    Values::Boolean(nulls.inner().clone()),
                    Values::Double(&doubles),
                ]
            };
            let optional =
                |values| Column { null_branch: Some(1), branch: Some(0), ..Column::new(values, Some(nulls.clone())) };
            let columns = plain().map(optional).into_iter().chain(plain().map(|values| Column::new(values, None)));
            Vec::from_iter(columns.map(|column| ("", column)))
        };
        for order in [Vec::from_iter(0..COUNT), Vec::from_iter((0..COUNT).map(|_| random.usize(..COUNT)))] {
            let strips = record(fields(), texts.len());
            assert!(matches!(strips, Values::Other(_)));
            let [fast, plain] = [strips, Values::Record(fields())].map(|values| {
                let (column, mut out) = (Column::new(values, None), Encoded::default());
                order.iter().for_each(|&row| column.write(row, &mut out).unwrap());
                out.data
            });
            assert!(fast == plain);
        }
    }
}
