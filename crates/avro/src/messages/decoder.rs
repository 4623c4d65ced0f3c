//! The decoder that callers hold.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, SchemaRef};

use super::batches::{Batches, Context};
use super::call::{Reports, for_messages};
use super::common::{Common, InDoubt, Wishes};
use super::framing::Payload;
use super::known::Store;
use super::records::{Record, Records};
use super::writers::Writers;
use crate::decode::{JsonStyle, JsonWriter};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Budget, Bytes};
use crate::options::{DecoderOptions, OnDamage, ParsedOptions};
use crate::schema::{ChosenBy, Schema, Selection};
use crate::source::Damage;
use crate::stack;

/// Decodes messages that each hold one Avro record: in the single-object encoding, in Confluent's framing, or bare.
///
/// A call takes many payloads, of any writer schemas, and gives a row for each in their order. `None` is a tombstone,
/// and gives a row of nulls. A call that fails gives nothing, and the decoder stays usable.
///
/// ```
/// use rangeio_avro::{Decoder, DecoderOptions, Framing, JsonStyle};
///
/// let schema = r#"{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}"#;
/// let mut decoder = Decoder::new(&DecoderOptions::new().writer_schema(schema).framing(Framing::Bare))?;
/// let payloads = [Some(&[2]), None, Some(&[4])];
/// assert_eq!(decoder.decode(payloads)?.num_rows(), 3);
/// assert_eq!(decoder.decode_json(payloads, JsonStyle::Plain)?, b"{\"id\":1}\nnull\n{\"id\":2}\n");
/// # Ok::<(), rangeio_avro::Error>(())
/// ```
pub struct Decoder {
    pub(super) options: Arc<ParsedOptions>,
    pub(super) budget: Budget,
    pub(super) writers: Writers,
    wishes: Wishes,
    common: Option<Common>,
    /// JSON has the stream's schema too, and not each message's own.
    pub(super) has_chosen_schema: bool,
    batches: Option<Batches>,
    records: Records,
    /// By writer.
    printers: HashMap<usize, JsonWriter>,
    reports: Reports,
    /// For a stream whose batches must all have one schema, even if the first shows none.
    pub(super) in_doubt: InDoubt,
}

impl Decoder {
    /// Reads the files that the options name. A registry is not asked before the first call.
    pub fn new(options: &DecoderOptions) -> Result<Self> {
        Self::with(options, options.checked()?.1, None)
    }

    pub(super) fn with(options: &DecoderOptions, asked: &ParsedOptions, store: Option<Store>) -> Result<Self> {
        let selection = asked.columns.as_deref().map(Selection::parse).transpose()?;
        let wishes = Wishes { all_versions: asked.merge_schemas, selection };
        // A schema that nobody gave is a merged one, if only of one version.
        let parsed = Arc::new(ParsedOptions { merge_schemas: asked.schema.is_none(), ..asked.clone() });
        let budget = Budget::new(parsed.max_memory_bytes);
        stack::or_error(|| {
            let given = |text: &String| Common::new(&Schema::parse(text, &parsed)?, ChosenBy::Caller, &wishes, &parsed);
            Ok(Self {
                common: parsed.schema.as_ref().map(given).transpose()?,
                writers: Writers::new(options, store, &parsed)?,
                has_chosen_schema: asked.schema.is_some() || asked.columns.is_some() || asked.merge_schemas,
                batches: None,
                records: Records::new(&parsed, &budget),
                printers: HashMap::new(),
                reports: Reports { skips: parsed.on_damage == OnDamage::Skip, damage: Vec::new() },
                in_doubt: InDoubt::TakeGiven,
                wishes,
                budget,
                options: parsed,
            })
        })
    }

    /// Makes a call fail as cancelled if `is_cancelled` returns true while it waits for a registry. The function runs
    /// on the calling thread, and must be quick.
    pub fn set_cancel(&mut self, is_cancelled: impl Fn() -> bool + Send + 'static) {
        self.writers.is_cancelled = Box::new(is_cancelled);
    }

    /// One batch, with a row for each payload that is not skipped.
    pub fn decode<'a, P>(&mut self, payloads: impl IntoIterator<Item = Option<&'a P>>) -> Result<RecordBatch>
    where
        P: AsRef<[u8]> + ?Sized + 'a,
    {
        self.to_batch(&collect(payloads), &[])
    }

    /// The same for an Arrow array of any binary type. Its values are read where they are.
    pub fn decode_array(&mut self, payloads: &dyn Array) -> Result<RecordBatch> {
        let (payloads, arena) = match payloads.data_type() {
            DataType::Binary => (collect(payloads.as_binary::<i32>()), payloads.as_binary::<i32>().value_data()),
            DataType::LargeBinary => (collect(payloads.as_binary::<i64>()), payloads.as_binary::<i64>().value_data()),
            DataType::BinaryView => (collect(payloads.as_binary_view()), &[][..]),
            DataType::FixedSizeBinary(_) => (collect(payloads.as_fixed_size_binary()), &[][..]),
            DataType::Null => (vec![Payload::default(); payloads.len()], &[][..]),
            other => {
                return Err(Error::argument(format!("the payloads must be an array of binary, and not of {other}")));
            }
        };
        self.to_batch(&payloads, arena)
    }

    /// A line of JSON for each payload that is not skipped. A message keeps its own schema, unless the option `schema`,
    /// `columns` or `merge_schemas` is set.
    pub fn decode_json<'a, P>(
        &mut self,
        payloads: impl IntoIterator<Item = Option<&'a P>>,
        style: JsonStyle,
    ) -> Result<Vec<u8>>
    where
        P: AsRef<[u8]> + ?Sized + 'a,
    {
        self.to_json(&collect(payloads), style)
    }

    /// The schema of all batches. Without a reader schema or a subject, this call or the first batch fixes it.
    pub fn arrow_schema(&mut self) -> Result<SchemaRef> {
        self.call(|decoder| {
            let unknown = "the schema is not known before the first message: decode some, or set schema or subject";
            let schema = decoder.batches(&[])?.map(|(batches, _)| batches.columns.schema.clone());
            schema.ok_or_else(|| Error::argument(unknown))
        })
    }

    /// The messages that the latest call skipped, in order. Each `range` starts at the index of a payload.
    pub fn damage(&self) -> &[Damage] {
        &self.reports.damage
    }

    pub(super) fn call<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reports.damage.clear();
        self.writers.begin_call();
        let was_open = self.common.is_none();
        let outcome = stack::or_error(|| work(self));
        // The same call may work once its schema has been registered.
        if outcome.is_err() && was_open && self.writers.all.is_empty() {
            (self.common, self.batches) = (None, None);
        }
        self.reports.damage.sort_by_key(|report| report.range.start);
        outcome.inspect_err(|_| self.reports.damage.clear())
    }

    /// Fixes the stream's schema, if it can be told by now.
    pub(super) fn common(&mut self, payloads: &[Payload<'_>], in_doubt: InDoubt) -> Result<Option<&Common>> {
        if self.common.is_none() {
            for (index, payload) in payloads.iter().enumerate() {
                match self.writers.identify(payload) {
                    // A schema must not be fixed without one that is only out of reach for now.
                    Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled) => {
                        self.reports.blame(index, error)?;
                    }
                    // The other faults are met again in their turn.
                    _ => {}
                }
            }
            let found = Common::find(&mut self.writers, &self.wishes, in_doubt, &self.options);
            self.common = found.map_err(for_messages)?;
        }
        Ok(self.common.as_ref())
    }

    fn batches(&mut self, payloads: &[Payload<'_>]) -> Result<Option<(&mut Batches, Context<'_>)>> {
        self.common(payloads, self.in_doubt)?;
        let Some(common) = &self.common else { return Ok(None) };
        let batches = match &mut self.batches {
            Some(batches) => batches,
            none => none.insert(Batches::new(common, &self.budget)?),
        };
        Ok(Some((batches, (&mut self.writers, common, &mut self.reports))))
    }

    #[doc(hidden)]
    pub fn to_batch(&mut self, payloads: &[Payload<'_>], arena: &[u8]) -> Result<RecordBatch> {
        self.call(|decoder| {
            if let Some((batches, context)) = decoder.batches(payloads)? {
                return batches.decode(payloads, arena, context);
            }
            // No message has a schema, so each is a tombstone or bad.
            decoder.each_record(payloads, false, |_| Ok(()))?;
            let rows = RecordBatchOptions::new().with_row_count(Some(payloads.len() - decoder.reports.damage.len()));
            RecordBatch::try_new_with_options(arrow_schema::Schema::empty().into(), Vec::new(), &rows)
                .map_err(Error::internal)
        })
    }

    pub(super) fn each_record(
        &mut self,
        payloads: &[Payload<'_>],
        has_common_schema: bool,
        take: impl FnMut(Option<Record<'_>>) -> Result<()>,
    ) -> Result<()> {
        if has_common_schema {
            self.common(payloads, InDoubt::Wait)?;
        }
        let common = self.common.as_ref().filter(|_| has_common_schema);
        self.records.each(payloads, (&mut self.writers, common, &mut self.reports), take)
    }

    #[doc(hidden)]
    pub fn to_json(&mut self, payloads: &[Payload<'_>], style: JsonStyle) -> Result<Vec<u8>> {
        let (mut text, mut printers) = (Bytes::new(&self.budget), std::mem::take(&mut self.printers));
        printers.retain(|_, printer| printer.style() == style);
        let line = |record: Option<Record<'_>>| {
            let Some(Record { writer, decoder, data, .. }) = record else { return text.put(b"null\n") };
            let printer = match printers.entry(writer) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(JsonWriter::new(decoder, style)?),
            };
            let start = text.len();
            printer.value(decoder.plan.reader.root, data, &mut text).inspect_err(|_| text.truncate(start))?;
            text.put(b"\n")
        };
        let outcome = self.call(|decoder| decoder.each_record(payloads, decoder.has_chosen_schema, line));
        self.printers = printers;
        outcome.map(|()| text.take())
    }
}

fn collect<'a, P: AsRef<[u8]> + ?Sized + 'a>(payloads: impl IntoIterator<Item = Option<&'a P>>) -> Vec<Payload<'a>> {
    payloads.into_iter().map(|data| Payload { data: data.map(AsRef::as_ref), header: None }).collect()
}
