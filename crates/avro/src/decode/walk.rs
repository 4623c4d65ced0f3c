//! Follows a plan in safe code: checks records, rewrites them in the reader's schema, or steps over them.
//!
//! This defines what is valid. When the Arrow kernel refuses input, the walker says why.

use super::Run;
use super::input::{Input, ended, not_utf8};
use super::refusal::{Refusal, too_expansive};
use super::sink::Sink;
use crate::error::{Error, Result};
use crate::options::{InvalidUtf8, ParsedOptions};
use crate::schema::{
    DefaultStep, FieldStep, Kind, MERGE_ADVICE, NodeId, Number, Plan, RecordSteps, Step, TypeId, WiderDecimal,
    exact_double,
};
use crate::stack;

pub(crate) struct Walker<'a> {
    plan: &'a Plan,
    options: &'a ParsedOptions,
    depth: usize,
    pub(super) empty_items: u64,
    /// The bytes that defaults and wider decimals added to the current record.
    added: usize,
    /// A string was mended, so the input is not the output even under a verbatim plan.
    pub(super) mended: bool,
}

impl<'a> Walker<'a> {
    pub(super) fn new(plan: &'a Plan, options: &'a ParsedOptions) -> Self {
        Self { plan, options, depth: 0, empty_items: 0, added: 0, mended: false }
    }

    /// Takes over in the middle of a record.
    pub(super) fn resume(&mut self, depth: usize, empty_items: u64) {
        (self.depth, self.empty_items, self.added) = (depth, empty_items, 0);
    }

    /// Refuses a record count that the block's size rules out. Returns the empty values that it implies.
    pub(crate) fn admit(&mut self, records: u64, bytes: usize) -> Result<u64> {
        self.empty_items = 0;
        if records == 0 && bytes > 0 {
            return Err(left_over(bytes));
        }
        self.count_items(records, self.plan.writer[self.plan.writer.root].empty_weight, bytes)?;
        Ok(self.empty_items)
    }

    pub(crate) fn check_run(&mut self, buffer: &[u8], run: &mut Run) -> Result<()> {
        self.each_record(buffer, run, |walker, input, _| walker.record(input, &mut ()))
    }

    pub(crate) fn skip_run(&mut self, buffer: &[u8], run: &mut Run) -> Result<()> {
        self.each_record(buffer, run, |walker, input, _| walker.skip(walker.plan.writer.root, input))
    }

    /// Calls `read` with each record's input and index, and checks that a block's records use all its bytes.
    #[inline]
    pub(super) fn each_record<'i, E: From<Error> + InRecord>(
        &mut self,
        buffer: &'i [u8],
        run: &mut Run,
        mut read: impl FnMut(&mut Self, &mut Input<'i>, u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut input = Input(&buffer[run.data.clone()]);
        self.empty_items = run.empty_items;
        for index in run.first..run.first + run.count {
            read(self, &mut input, index).map_err(|error| error.in_record(index))?;
        }
        if run.is_last && !input.0.is_empty() {
            return Err(left_over(input.0.len()).into());
        }
        run.data.start = run.data.end - input.0.len();
        run.empty_items = self.empty_items;
        Ok(())
    }

    /// Reads one whole record.
    #[inline]
    pub(super) fn record(&mut self, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
        self.added = 0;
        self.value(self.plan.root, input, out)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, mut node: NodeId, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
        loop {
            return match &self.plan[node].step {
                Step::Union(branches) => {
                    node = *input.choice(branches, "union branch")?.1;
                    continue;
                }
                &Step::Branch(index, inner) => {
                    out.put_long(index as i64)?;
                    node = inner;
                    continue;
                }
                Step::Null => Ok(()),
                Step::Boolean => out.put(&[input.boolean()?.into()]),
                &Step::Number { from, to } => number(from, to, input, out),
                Step::ExactDouble => long_as_double(input, out),
                Step::FinerUnit(finer) => {
                    let time = if finer.is_int { input.int()?.into() } else { input.long()? };
                    out.put_long(finer.apply(time)?)
                }
                Step::WiderDecimal(wider) => self.wider_decimal(wider, input, out),
                Step::Bytes => with_length(input.bytes()?, out),
                Step::String => self.string(input, out),
                &Step::Fixed(size) => out.put(input.take(size)?),
                Step::Enum(indices) => match input.choice(indices, "enum symbol")?.1 {
                    Ok(index) => out.put_long((*index).into()),
                    Err(symbol) => Err(unknown_symbol(symbol, self.options)),
                },
                Step::Mismatch(error) => Err(error.clone()),
                Step::Array { .. } | Step::Map(_) | Step::Record(_) => self.container(node, input, out),
            };
        }
    }

    #[inline(never)]
    fn container(&mut self, node: NodeId, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
        self.nested(|walker| match &walker.plan[node].step {
            Step::Record(steps) => {
                walker.count_items(1, steps.empty_weight, usize::MAX)?;
                if steps.in_order {
                    walker.fields(node, steps, input, out)
                } else {
                    walker.reordered_fields(node, steps, input, out)
                }
            }
            &Step::Array { items, empty_weight } => walker.items(Some(empty_weight), items, input, out),
            &Step::Map(values) => walker.items(None, values, input, out),
            _ => Err(Error::internal("not a container")),
        })
    }

    #[inline(always)]
    fn nested(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.depth >= self.options.max_depth {
            return Err(Error::limit("the data is nested too deep", "max_depth", self.options.max_depth));
        }
        self.depth += 1;
        let result = stack::guarded_at(self.depth, || step(self));
        self.depth -= 1;
        result
    }

    #[inline(always)]
    fn string(&mut self, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
        let bytes = input.bytes()?;
        if bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok() {
            return with_length(bytes, out);
        }
        if self.options.invalid_utf8 == InvalidUtf8::Fail {
            return Err(not_utf8());
        }
        self.mended = true;
        with_length(String::from_utf8_lossy(bytes).as_bytes(), out)
    }

    #[inline(never)]
    fn wider_decimal(&mut self, wider: &WiderDecimal, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
        let unscaled = match wider.from_size {
            Some(size) => input.take(size)?,
            None => input.bytes()?,
        };
        wider.apply(unscaled, self.options, |padding, sign, digits| {
            self.grow((padding + digits.len()).saturating_sub(unscaled.len()))?;
            (0..padding).try_for_each(|_| out.put(&[sign]))?;
            if wider.to_size.is_some() { out.put(digits) } else { with_length(digits, out) }
        })
    }

    /// An array has the `empty_weight` of its items; a map has none, and a key before each.
    #[inline(never)]
    fn items(
        &mut self,
        empty_weight: Option<u64>,
        node: NodeId,
        input: &mut Input<'_>,
        out: &mut impl Sink,
    ) -> Result<()> {
        loop {
            let count = input.item_count()?;
            self.count_items(count, empty_weight.unwrap_or(0), input.0.len())?;
            out.put_long(count as i64)?;
            if count == 0 {
                return Ok(());
            }
            for _ in 0..count {
                if empty_weight.is_none() {
                    self.string(input, out)?;
                }
                self.value(node, input, out)?;
            }
        }
    }

    #[inline(always)]
    fn count_items(&mut self, count: u64, empty_weight: u64, bytes_left: usize) -> Result<()> {
        if empty_weight == 0 {
            return if count > bytes_left as u64 { Err(ended()) } else { Ok(()) };
        }
        self.empty_items = self.empty_items.saturating_add(count.saturating_mul(empty_weight));
        let limit = self.options.max_empty_items;
        if self.empty_items > limit as u64 {
            return Err(Error::limit("the block has too many values that take no bytes", "max_empty_items", limit));
        }
        Ok(())
    }

    #[inline(always)]
    fn fields(
        &mut self,
        record: NodeId,
        steps: &RecordSteps,
        input: &mut Input<'_>,
        out: &mut impl Sink,
    ) -> Result<()> {
        let mut defaults = steps.defaults.as_slice();
        for field in &steps.fields {
            if let FieldStep::Read { index, .. } = field {
                while let Some((default, later)) = defaults.split_first().filter(|(next, _)| next.index < *index) {
                    self.default(default, out)?;
                    defaults = later;
                }
            }
            self.field(record, field, input, out)?;
        }
        defaults.iter().try_for_each(|default| self.default(default, out))
    }

    #[inline(never)]
    fn reordered_fields(
        &mut self,
        record: NodeId,
        steps: &RecordSteps,
        input: &mut Input<'_>,
        out: &mut impl Sink,
    ) -> Result<()> {
        let start = out.len();
        let mut fragments = vec![0..0; steps.fields.len() + steps.defaults.len()];
        for field in &steps.fields {
            let before = out.len();
            self.field(record, field, input, out)?;
            if let &FieldStep::Read { index, .. } = field {
                fragments[index] = before..out.len();
            }
        }
        for default in &steps.defaults {
            let before = out.len();
            self.default(default, out)?;
            fragments[default.index] = before..out.len();
        }
        out.rearrange(start, &fragments)
    }

    #[inline(always)]
    fn field(&mut self, record: NodeId, field: &FieldStep, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
        match field {
            &FieldStep::Read { index, node } => {
                self.value(node, input, out).map_err(|error| error.in_field(self.plan.field_name(record, index)))
            }
            FieldStep::Skip { name, writer } => self.skip(*writer, input).map_err(|error| error.in_field(name)),
        }
    }

    fn default(&mut self, default: &DefaultStep, out: &mut impl Sink) -> Result<()> {
        self.grow(default.encoded.len().max(1))?;
        out.put(&default.encoded)
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        self.added += bytes;
        if self.added > self.options.max_expansion_bytes { Err(too_expansive(self.options)) } else { Ok(()) }
    }

    /// Steps over a value of the writer's, checking only what decides where it ends.
    #[inline(always)]
    pub(super) fn skip(&mut self, mut id: TypeId, input: &mut Input<'_>) -> Result<()> {
        loop {
            return match &self.plan.writer[id].kind {
                Kind::Union(branches) => {
                    id = *input.choice(branches, "union branch")?.1;
                    continue;
                }
                Kind::Null => Ok(()),
                Kind::Boolean => input.take(1).map(drop),
                Kind::Int | Kind::Long | Kind::Enum { .. } => input.long().map(drop),
                Kind::Float => input.take(4).map(drop),
                Kind::Double => input.take(8).map(drop),
                Kind::Bytes | Kind::String => input.bytes().map(drop),
                &Kind::Fixed { size, .. } => input.take(size).map(drop),
                Kind::Array(_) | Kind::Map(_) | Kind::Record(_) => self.skip_container(id, input),
            };
        }
    }

    #[inline(never)]
    fn skip_container(&mut self, id: TypeId, input: &mut Input<'_>) -> Result<()> {
        let writer = &*self.plan.writer;
        self.nested(|walker| match &writer[id].kind {
            _ if writer[id].empty_weight > 0 => Ok(()),
            Kind::Record(record) => record
                .fields
                .iter()
                .try_for_each(|field| walker.skip(field.type_id, input).map_err(|error| error.in_field(&field.name))),
            kind @ (&Kind::Array(inner) | &Kind::Map(inner)) => loop {
                let has_keys = matches!(kind, Kind::Map(_));
                let count = input.item_count()?;
                if count == 0 {
                    return Ok(());
                }
                walker.count_items(count, if has_keys { 0 } else { writer[inner].empty_weight }, input.0.len())?;
                for _ in 0..count {
                    if has_keys {
                        input.bytes()?;
                    }
                    walker.skip(inner, input)?;
                }
            },
            _ => Err(Error::internal("not a container")),
        })
    }
}

/// An error that can say which record it concerns.
pub(super) trait InRecord {
    fn in_record(self, index: u64) -> Self;
}

impl InRecord for Error {
    fn in_record(self, index: u64) -> Self {
        Error::in_record(self, index)
    }
}

impl InRecord for Refusal {
    fn in_record(self, index: u64) -> Self {
        self.map(|error| error.in_record(index))
    }
}

#[inline(always)]
fn number(from: Number, to: Number, input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
    let whole = match from {
        Number::Int => input.int()?.into(),
        Number::Long => input.long()?,
        Number::Float if to == Number::Double => {
            return out.put(&f64::from(f32::from_le_bytes(input.array()?)).to_le_bytes());
        }
        Number::Float => return out.put(&input.array::<4>()?),
        Number::Double => return out.put(&input.array::<8>()?),
    };
    match to {
        Number::Int | Number::Long => out.put_long(whole),
        Number::Float => out.put(&(whole as f32).to_le_bytes()),
        Number::Double => out.put(&(whole as f64).to_le_bytes()),
    }
}

#[inline(never)]
fn long_as_double(input: &mut Input<'_>, out: &mut impl Sink) -> Result<()> {
    let whole = input.long()?;
    out.put(&exact_double(whole).ok_or_else(|| would_round(whole))?.to_le_bytes())
}

#[inline(always)]
fn with_length(bytes: &[u8], out: &mut impl Sink) -> Result<()> {
    out.put_long(bytes.len() as i64)?;
    out.put(bytes)
}

#[cold]
fn left_over(bytes: usize) -> Error {
    Error::damaged(format!("the block has {bytes} bytes left after the records it states"))
}

#[cold]
fn would_round(whole: i64) -> Error {
    Error::mismatch(format!("the file has the long {whole}, which the merged schema's double would round"))
        .with_advice("give a reader schema, with double to round it or a union of long and double to keep it")
}

#[cold]
fn unknown_symbol(symbol: &str, options: &ParsedOptions) -> Error {
    Error::mismatch(format!("the file has the enum symbol {symbol:?}, which the reader schema lacks"))
        .with_advice(if options.schema.is_some() { "add it to the reader's enum" } else { MERGE_ADVICE })
}
