//! Turns the spans that the kernel left into values, one column at a time.

use std::ops::Range;
use std::sync::LazyLock;

use arrow_buffer::{IntervalMonthDayNano, i256};

use super::columns::{Columns, Fill};
use super::memory::ALIGNMENT;
use super::spans::Spans;
use crate::decode::input::{Input, not_utf8};
use crate::decode::json::duration_parts;
use crate::decode::program::arrow::layout::{Conversion, Convert, MAX_MOVE, SlotId, TimeColumn, lengths_of, marks_of};
use crate::decode::{Decoder, JsonWriter, Refusal, decimal};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::options::InvalidUtf8;
use crate::processor::Processor;
use crate::schema::{NodeId, TimeUnit, resize};

static POWERS_OF_TEN: LazyLock<Vec<i256>> =
    LazyLock::new(|| (0..=76).map(|digits| i256::from_i128(10).wrapping_pow(digits)).collect());

pub(super) struct Converter {
    json: Option<JsonWriter>,
    rewritten: Bytes,
    text: Bytes,
}

/// Some of one column's new rows.
struct Rows<'a> {
    columns: &'a mut Columns,
    /// The index of the conversion.
    index: usize,
    spans: Spans<'a>,
    /// Empty if the conversion has none.
    marks: &'a [u32],
    /// Where the first new value goes or, in offsets, where it ends.
    values: *mut u8,
}

impl Converter {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { json: None, rewritten: Bytes::new(budget), text: Bytes::new(budget) }
    }

    /// Completes the current append.
    ///
    /// # Safety
    /// The kernel succeeded, its rows were gathered, and its input is still in place.
    #[inline(always)]
    pub(super) unsafe fn convert<P: Processor>(
        &mut self,
        columns: &mut Columns,
        decoder: &Decoder,
    ) -> Result<(), Refusal> {
        let (program, mut pieces) = (columns.program.clone(), Vec::new());
        for (index, conversion) in program.layout.conversions.iter().enumerate() {
            let &Conversion { kind, spans: slot, values, ref path } = conversion;
            let scope = program.layout.slots[slot as usize].scope as usize;
            let Fill { kept, used } = columns.scopes[scope];
            let (width, leading) = kind.width().map_or((size_of::<i32>(), 1), |width| (width, 0));
            let start = columns.buffers[values as usize].reserve((used + leading) * width + MAX_MOVE)?;
            let mut values = start.wrapping_add((kept + leading) * width);
            // SAFETY: there is room for `used` values, or `used + 1` offsets.
            unsafe { start.write_bytes(0, leading * width) };
            pieces.extend(columns.new_rows[scope].in_order());
            for rows in pieces.drain(..) {
                // SAFETY: the kernel wrote these rows, to buffers that nothing below touches.
                let converted = unsafe {
                    let spans = Spans::new(staged(columns, slot, &rows), staged(columns, lengths_of(slot), &rows));
                    let marks = if kind.has_marks() { staged(columns, marks_of(slot), &rows) } else { &[] };
                    self.column::<P>(kind, Rows { columns, index, spans, marks, values }, decoder)
                };
                converted.map_err(|refusal| refusal.map(|error| error.in_field(path)))?;
                values = values.wrapping_add(rows.len() * width);
            }
        }
        // SAFETY: the kernel wrote every row.
        Ok(program.layout.times.iter().try_for_each(|column| unsafe { check_times(columns, column) })?)
    }

    /// The common conversions, which are compiled for each build.
    #[inline(always)]
    unsafe fn column<P: Processor>(
        &mut self,
        kind: Convert,
        mut rows: Rows<'_>,
        decoder: &Decoder,
    ) -> Result<(), Refusal> {
        // SAFETY: each arm writes the width that `Convert::width` states.
        let is_done = unsafe {
            match kind {
                Convert::Binary | Convert::Text => rows.copy::<P>(kind == Convert::Text)?,
                Convert::Fixed(size) => {
                    rows.spans.copy_fixed(size, rows.values);
                    true
                }
                Convert::Decimal128(digits) => rows.plain_decimals::<P>(digits),
                _ => false,
            }
        };
        // SAFETY: the caller's promise is the same.
        if is_done { Ok(()) } else { unsafe { self.value_by_value(kind, rows, decoder) } }
    }

    #[inline(never)]
    unsafe fn value_by_value(&mut self, kind: Convert, mut rows: Rows<'_>, decoder: &Decoder) -> Result<(), Refusal> {
        let options = &*decoder.options;
        // SAFETY: each arm writes the width that `Convert::width` states.
        unsafe {
            match kind {
                Convert::Binary | Convert::Fixed(_) => Err(Error::internal("bytes were not copied").into()),
                Convert::Text if options.invalid_utf8 == InvalidUtf8::Fail => Err(not_utf8().into()),
                Convert::Text => {
                    rows.print(&mut self.text, |bytes, _, out| out.put(String::from_utf8_lossy(bytes).as_bytes()))
                }
                Convert::Decimal128(digits) => rows.map(|bytes, shift| widen(bytes, shift, digits).map(i256::as_i128)),
                Convert::Decimal256(digits) => rows.map(|bytes, shift| widen(bytes, shift, digits)),
                Convert::Duration => {
                    rows.map(|bytes, _| if bytes.is_empty() { Ok(IntervalMonthDayNano::ZERO) } else { interval(bytes) })
                }
                Convert::DecimalText(scale) => rows.print(&mut self.text, |bytes, shift, out| {
                    decimal::write_shifted(bytes, shift, scale, options, out)
                }),
                Convert::BigDecimal => rows.print(&mut self.text, |bytes, _, out| {
                    decimal::split_big(bytes)
                        .and_then(|(unscaled, scale)| decimal::write(unscaled, scale, options, out))
                }),
                Convert::Json(id) => {
                    let json = match &mut self.json {
                        Some(json) => json,
                        none => none.insert(JsonWriter::exact(decoder)?),
                    };
                    rows.print(&mut self.text, |bytes, node, out| {
                        self.rewritten.clear();
                        decoder.walker().value(NodeId(node), &mut Input(bytes), &mut self.rewritten)?;
                        json.value(id, &self.rewritten, out)
                    })
                }
            }
        }
    }
}

/// # Safety
/// The kernel took these rows, and they are valid as `T`s. The slice is not used after the append.
#[inline(always)]
unsafe fn staged<'a, T>(columns: &Columns, slot: SlotId, rows: &Range<usize>) -> &'a [T] {
    let row_zero = columns.row_zeros[slot as usize].get().cast::<T>();
    // SAFETY: the caller's promise is the same.
    unsafe { std::slice::from_raw_parts(row_zero.add(rows.start), rows.len()) }
}

/// Each method needs `values` to have room for a value of its kind per span.
impl Rows<'_> {
    /// Adds `bytes` to the column's data. Returns their address, and their offset.
    fn extend(&mut self, bytes: usize) -> Result<(*mut u8, usize), Refusal> {
        let start = self.columns.data[self.index].1.used;
        self.columns.charge(bytes, start.saturating_add(bytes))?;
        let (buffer, fill) = &mut self.columns.data[self.index];
        fill.used += bytes;
        Ok((buffer.reserve(fill.used + MAX_MOVE)?.wrapping_add(start), start))
    }

    /// False, with nothing added, if a value is not UTF-8 and must be.
    #[inline(always)]
    unsafe fn copy<P: Processor>(&mut self, is_text: bool) -> Result<bool, Refusal> {
        let bytes = usize::try_from(self.spans.bytes).unwrap_or(usize::MAX);
        let (data, start) = self.extend(bytes)?;
        // SAFETY: `extend` made room for all the values and `MAX_MOVE` more, and kept their end within `i32`.
        let (data, ends) = unsafe {
            P::write_ends(self.spans.lengths, start as u32, self.values.cast());
            self.spans.copy::<P>(data);
            let ends = std::slice::from_raw_parts(self.values.cast::<u32>(), self.spans.lengths.len());
            (std::slice::from_raw_parts(data, bytes), ends)
        };
        let splits_a_character = |&end: &u32| data.get(end as usize - start).is_some_and(|byte| byte & 0xc0 == 0x80);
        if !is_text
            || is_ascii(data)
            || (simdutf8::basic::from_utf8(data).is_ok() && !ends.iter().any(splits_a_character))
        {
            return Ok(true);
        }
        self.columns.data[self.index].1.used = start;
        self.columns.charged -= bytes;
        Ok(false)
    }

    /// False if a decimal needs more places, is padded past 16 bytes, or has more than `digits` digits.
    #[inline(always)]
    unsafe fn plain_decimals<P: Processor>(&self, digits: u8) -> bool {
        let (mut longest, mut marks, mut magnitude) = (0, 0, 0);
        for (&length, &mark) in self.spans.lengths.iter().zip(self.marks) {
            (longest, marks) = (length.max(longest), mark | marks);
        }
        if longest > 16 || marks != 0 {
            return false;
        }
        let values = self.values.cast::<i128>();
        // SAFETY: the buffer is aligned for the values, and 16 bytes can be read from each start.
        unsafe {
            if self.spans.filled < self.spans.lengths.len() {
                values.write_bytes(0, self.spans.lengths.len());
            }
            if longest <= 8 {
                let mut short = 0;
                self.spans.each_filled::<P>(
                    #[inline(always)]
                    |row, start, length| {
                        let value = i64::from_be_bytes(start.cast::<[u8; 8]>().read()) >> (64 - 8 * length);
                        short = value.unsigned_abs().max(short);
                        values.add(row).write(value.into());
                    },
                );
                magnitude = short.into();
            } else {
                self.spans.each_filled::<P>(
                    #[inline(always)]
                    |row, start, length| {
                        let value = i128::from_be_bytes(start.cast::<[u8; 16]>().read()) >> (128 - 8 * length);
                        magnitude = value.unsigned_abs().max(magnitude);
                        values.add(row).write(value);
                    },
                );
            }
        }
        magnitude < 10u128.pow(digits.into())
    }

    /// `convert` gets each row's bytes, and what its mark says.
    unsafe fn map<T>(&self, convert: impl Fn(&[u8], u32) -> Result<T>) -> Result<(), Refusal> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        for row in 0..self.spans.lengths.len() {
            let value = convert(self.spans.get(row), self.marks.get(row).map_or(0, |mark| mark.saturating_sub(1)))?;
            // SAFETY: `T` has the column's width, and the buffer is aligned for it.
            unsafe { self.values.cast::<T>().add(row).write(value) };
        }
        Ok(())
    }

    /// `write` gets each value's bytes, and what its mark says.
    unsafe fn print(
        &mut self,
        text: &mut Bytes,
        mut write: impl FnMut(&[u8], u32, &mut Bytes) -> Result<()>,
    ) -> Result<(), Refusal> {
        for row in 0..self.spans.lengths.len() {
            text.clear();
            if let Some(noted) = self.marks.get(row).unwrap_or(&1).checked_sub(1) {
                write(self.spans.get(row), noted, text)?;
            }
            let (data, start) = self.extend(text.len())?;
            // SAFETY: `extend` made the room, and kept the end within `i32`.
            unsafe {
                data.copy_from_nonoverlapping(text.as_ptr(), text.len());
                self.values.cast::<i32>().add(row).write((start + text.len()) as i32);
            }
        }
        Ok(())
    }
}

/// The standard one is not compiled for each build.
#[inline(always)]
fn is_ascii(bytes: &[u8]) -> bool {
    for some in bytes.chunks(2048) {
        let mut all = 0;
        for byte in some {
            all |= byte;
        }
        if all >= 0x80 {
            return false;
        }
    }
    true
}

/// A decimal with `shift` more places, if it has at most `digits` digits then.
fn widen(bytes: &[u8], shift: u32, digits: u8) -> Result<i256> {
    let bound = POWERS_OF_TEN[usize::from(digits)];
    let value = resize(bytes).map(i256::from_be_bytes).and_then(|value| match shift {
        0 => Some(value),
        _ => value.checked_mul(*POWERS_OF_TEN.get(shift as usize)?),
    });
    value.filter(|value| *value < bound && *value > bound.wrapping_neg()).ok_or_else(|| too_precise(digits))
}

fn interval(bytes: &[u8]) -> Result<IntervalMonthDayNano> {
    let [months, days, milliseconds] = duration_parts(bytes)?;
    match i32::try_from(months).ok().zip(i32::try_from(days).ok()) {
        Some((months, days)) => Ok(IntervalMonthDayNano::new(months, days, i64::from(milliseconds) * 1_000_000)),
        None => Err(Error::unrepresentable(format!("{months} months and {days} days do not fit an Arrow interval"))),
    }
}

#[cold]
fn too_precise(digits: u8) -> Error {
    Error::unrepresentable(format!("a decimal has more than the {digits} digits of its precision"))
}

unsafe fn check_times(columns: &Columns, column: &TimeColumn) -> Result<()> {
    let Fill { kept, used } = columns.scopes[columns.program.layout.slots[column.slot as usize].scope as usize];
    let buffer = &columns.buffers[column.slot as usize];
    let is_outside = |time: &i64| !(0..column.unit.per_day()).contains(time);
    // SAFETY: the caller's promise is the same.
    let outside = unsafe {
        match column.unit {
            TimeUnit::Millis => buffer.values::<i32>(used)[kept..].iter().map(|&time| time.into()).find(is_outside),
            _ => buffer.values::<i64>(used)[kept..].iter().copied().find(is_outside),
        }
    };
    outside.map_or(Ok(()), |time| {
        Err(Error::unrepresentable(format!("the time {time} is outside a day")).in_field(&column.path))
    })
}
