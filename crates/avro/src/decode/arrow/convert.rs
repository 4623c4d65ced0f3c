//! Turns the spans that the kernel left into values, one column at a time.

use std::sync::LazyLock;

use arrow_buffer::{IntervalMonthDayNano, i256};

use super::columns::{Columns, Fill};
use super::memory::ALIGNMENT;
use crate::decode::input::{Input, not_utf8};
use crate::decode::json::duration_parts;
use crate::decode::program::arrow::layout::{Conversion, Convert, Span, TimeColumn};
use crate::decode::unchecked::{LengthHint, OVERREAD};
use crate::decode::{Decoder, JsonStyle, JsonWriter, Refusal, decimal};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::options::InvalidUtf8;
use crate::schema::{NodeId, TimeUnit, resize};

static POWERS_OF_TEN: LazyLock<Vec<i256>> =
    LazyLock::new(|| (0..=76).map(|digits| i256::from_i128(10).wrapping_pow(digits)).collect());

pub(super) struct Converter {
    json: Option<JsonWriter>,
    rewritten: Bytes,
    text: Bytes,
}

/// One column's new rows.
struct Rows<'a> {
    columns: &'a mut Columns,
    /// The index of the conversion.
    index: usize,
    spans: &'a [Span],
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
    /// The kernel succeeded, and its input is still in place.
    pub(super) unsafe fn convert(&mut self, columns: &mut Columns, decoder: &Decoder) -> Result<(), Refusal> {
        let program = columns.program.clone();
        for (index, conversion) in program.layout.conversions.iter().enumerate() {
            let &Conversion { kind, spans, values, ref path } = conversion;
            let Fill { kept, used, .. } = columns.scopes[program.layout.slots[spans as usize].scope as usize];
            let (width, leading) = kind.width().map_or((size_of::<i32>(), 1), |width| (width, 0));
            let start = columns.buffers[values as usize].reserve((used + leading) * width)?;
            // SAFETY: the kernel wrote a span for each new row, to a buffer that nothing below touches,
            // and there is room for `used` values or `used + 1` offsets.
            let converted = unsafe {
                start.write_bytes(0, leading * width);
                let spans = std::ptr::from_ref(columns.buffers[spans as usize].values::<Span>(used - kept));
                self.column(
                    kind,
                    Rows { columns, index, spans: &*spans, values: start.add((kept + leading) * width) },
                    decoder,
                )
            };
            converted.map_err(|refusal| refusal.map(|error| error.in_field(path)))?;
        }
        // SAFETY: the kernel wrote every row.
        Ok(program.layout.times.iter().try_for_each(|column| unsafe { check_times(columns, column) })?)
    }

    unsafe fn column(&mut self, kind: Convert, mut rows: Rows<'_>, decoder: &Decoder) -> Result<(), Refusal> {
        let options = &*decoder.options;
        // SAFETY: each arm writes the width that `Convert::width` states.
        unsafe {
            match kind {
                Convert::Binary => rows.copy().map(drop),
                Convert::Text => {
                    let start = rows.copy()?;
                    if rows.is_utf8(start) {
                        return Ok(());
                    }
                    if options.invalid_utf8 == InvalidUtf8::Fail {
                        return Err(not_utf8().into());
                    }
                    rows.columns.charged -= std::mem::replace(&mut rows.columns.data[rows.index].1.used, start) - start;
                    rows.print(&mut self.text, |span, out| out.put(String::from_utf8_lossy(span.bytes()).as_bytes()))
                }
                Convert::Fixed(size) => {
                    for (row, span) in rows.spans.iter().enumerate() {
                        match rows.values.add(row * size) {
                            value if span.mark == 0 => value.write_bytes(0, size),
                            value => value.copy_from_nonoverlapping(span.start, size),
                        }
                    }
                    Ok(())
                }
                Convert::Decimal128(digits) => {
                    let bound = 10u128.pow(digits.into());
                    rows.map(|span| {
                        let value = match span.shift() {
                            0 => span.as_i128(),
                            shift => span.as_i128().and_then(|value| value.checked_mul(10i128.checked_pow(shift)?)),
                        };
                        value.filter(|value| value.unsigned_abs() < bound).ok_or_else(|| too_precise(digits))
                    })
                }
                Convert::Decimal256(digits) => {
                    let bound = POWERS_OF_TEN[usize::from(digits)];
                    let fits = |value: &i256| *value < bound && *value > bound.wrapping_neg();
                    let widened = |span: Span| match (resize(span.bytes()).map(i256::from_be_bytes), span.shift()) {
                        (value, 0) => value,
                        (value, shift) => value?.checked_mul(*POWERS_OF_TEN.get(shift as usize)?),
                    };
                    rows.map(|span| widened(span).filter(fits).ok_or_else(|| too_precise(digits)))
                }
                Convert::Duration => rows
                    .map(|span| if span.mark == 0 { Ok(IntervalMonthDayNano::ZERO) } else { interval(span.bytes()) }),
                Convert::DecimalText(scale) => rows.print(&mut self.text, |span, out| {
                    decimal::write_shifted(span.bytes(), span.shift(), scale, options, out)
                }),
                Convert::BigDecimal => rows.print(&mut self.text, |span, out| {
                    decimal::split_big(span.bytes())
                        .and_then(|(unscaled, scale)| decimal::write(unscaled, scale, options, out))
                }),
                Convert::Json(id) => {
                    let json = match &mut self.json {
                        Some(json) => json,
                        none => none.insert(JsonWriter::new(decoder, JsonStyle::Plain)?),
                    };
                    rows.print(&mut self.text, |span, out| {
                        self.rewritten.clear();
                        decoder.walker().value(NodeId(span.mark - 1), &mut Input(span.bytes()), &mut self.rewritten)?;
                        json.value(id, &self.rewritten, out)
                    })
                }
            }
        }
    }
}

impl Span {
    #[inline]
    fn shift(self) -> u32 {
        self.mark.saturating_sub(1)
    }

    /// # Safety
    /// The input is still in place.
    #[inline]
    unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the kernel checked the span against its block.
        unsafe { std::slice::from_raw_parts(self.start, self.length as usize) }
    }

    #[inline]
    unsafe fn as_i128(self) -> Option<i128> {
        const { assert!(size_of::<i128>() <= OVERREAD) };
        // SAFETY: the input is in place, and `OVERREAD` bytes of it can be read.
        unsafe {
            match self.length {
                ..=8 => {
                    let value =
                        i64::from_be_bytes(self.start.cast::<[u8; 8]>().read()) >> ((64 - 8 * self.length) % 64);
                    Some((value & -i64::from(self.length > 0)).into())
                }
                9..=16 => Some(i128::from_be_bytes(self.start.cast::<[u8; 16]>().read()) >> (128 - 8 * self.length)),
                _ => resize(self.bytes()).map(i128::from_be_bytes),
            }
        }
    }
}

/// Each method needs `values` to have room for a value of its kind per span, and the input to be in place.
impl Rows<'_> {
    /// Adds `bytes` to the column's data. Returns the data's start, and where the new bytes go in it.
    fn extend(&mut self, bytes: usize) -> Result<(*mut u8, usize), Refusal> {
        let start = self.columns.data[self.index].1.used;
        self.columns.charge(bytes, start.saturating_add(bytes))?;
        let (buffer, fill) = &mut self.columns.data[self.index];
        fill.used += bytes;
        Ok((buffer.reserve(fill.used + OVERREAD)?, start))
    }

    /// Returns where the new bytes start.
    unsafe fn copy(&mut self) -> Result<usize, Refusal> {
        let measure = |(total, all): (u64, u32), span: &Span| (total + u64::from(span.length), all | span.length);
        let (total, all_bits) = self.spans.iter().fold((0, 0), measure);
        let slot = self.columns.program.layout.conversions[self.index].spans as usize;
        self.columns.length_hints[slot] = if all_bits < 64 { LengthHint::OneByte } else { LengthHint::Longer };
        let (data, start) = self.extend(usize::try_from(total).unwrap_or(usize::MAX))?;
        // SAFETY: there is room for all the spans and `OVERREAD` more.
        unsafe {
            match all_bits {
                ..16 => self.copy_by::<16>(data, start),
                16..32 => self.copy_by::<32>(data, start),
                _ => self.copy_by::<OVERREAD>(data, start),
            }
        }
        Ok(start)
    }

    /// A short value is copied by one fixed move, and the next value overwrites the excess.
    #[inline(never)]
    unsafe fn copy_by<const MOVE: usize>(&self, data: *mut u8, mut end: usize) {
        const { assert!(MOVE <= OVERREAD) };
        let offsets = self.values.cast::<i32>();
        for (row, span) in self.spans.iter().enumerate() {
            let length = span.length as usize;
            // SAFETY: both sides have `OVERREAD` bytes from a value's start, and `extend` kept `end` within `i32`.
            unsafe {
                if MOVE < OVERREAD || length <= MOVE {
                    data.add(end).cast::<[u8; MOVE]>().write(span.start.cast::<[u8; MOVE]>().read());
                } else {
                    data.add(end).copy_from_nonoverlapping(span.start, length);
                }
                end += length;
                offsets.add(row).write(end as i32);
            }
        }
    }

    /// Whether each value that was copied from `start` on is UTF-8.
    unsafe fn is_utf8(&self, start: usize) -> bool {
        let (buffer, fill) = &self.columns.data[self.index];
        // SAFETY: `copy` wrote both.
        let (data, ends) = unsafe {
            (buffer.values::<u8>(fill.used), std::slice::from_raw_parts(self.values.cast::<i32>(), self.spans.len()))
        };
        let splits_a_character = |&end: &i32| data.get(end as usize).is_some_and(|byte| byte & 0xc0 == 0x80);
        data[start..].is_ascii()
            || (simdutf8::basic::from_utf8(&data[start..]).is_ok() && !ends.iter().any(splits_a_character))
    }

    unsafe fn map<T>(&self, convert: impl Fn(Span) -> Result<T>) -> Result<(), Refusal> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        for (row, &span) in self.spans.iter().enumerate() {
            // SAFETY: `T` has the column's width, and the buffer is aligned for it.
            unsafe { self.values.cast::<T>().add(row).write(convert(span)?) };
        }
        Ok(())
    }

    unsafe fn print(
        &mut self,
        text: &mut Bytes,
        mut write: impl FnMut(Span, &mut Bytes) -> Result<()>,
    ) -> Result<(), Refusal> {
        for (row, &span) in self.spans.iter().enumerate() {
            text.clear();
            if span.mark != 0 {
                write(span, text)?;
            }
            let (data, start) = self.extend(text.len())?;
            // SAFETY: `extend` made the room, and kept the end within `i32`.
            unsafe {
                data.add(start).copy_from_nonoverlapping(text.as_ptr(), text.len());
                self.values.cast::<i32>().add(row).write((start + text.len()) as i32);
            }
        }
        Ok(())
    }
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
    let Fill { kept, used, .. } = columns.scopes[columns.program.layout.slots[column.slot as usize].scope as usize];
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
