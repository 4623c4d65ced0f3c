//! What the log and the command need to import, print and export messages. None of it is part of the API.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::common::InDoubt;
use super::decoder::Decoder;
use super::framing::{CONFLUENT_ID, Payload, SINGLE_OBJECT};
use super::known::Store;
use crate::decode::{CellWriter, Cells, JsonStyle, Rows};
use crate::error::{Error, Result};
use crate::options::{DecoderOptions, Framing, OnDamage, ParsedOptions};
use crate::schema::{Kind, Schema};
use crate::{stack, varint};

/// What of a topic's messages a decoder reads.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Key,
    Value,
}

/// Messages as Avro binary that a writer need not check again.
#[derive(Default)]
pub struct Checked {
    bytes: Vec<u8>,
    /// For each message: its writer, its bytes and its values that take none.
    records: Vec<Option<(usize, Range<usize>, u64)>>,
    schemas: HashMap<usize, RecordSchema>,
}

/// The schema of checked records.
#[derive(Clone)]
pub struct RecordSchema {
    schema: Arc<Schema>,
    /// Its writer's text, if it is that schema.
    own_text: Option<Arc<str>>,
    limits: Arc<ParsedOptions>,
}

impl Checked {
    /// Each record with its writer's number and its count of values that take no bytes. `None` for a tombstone.
    pub fn iter(&self) -> impl Iterator<Item = Option<(usize, &[u8], u64)>> {
        self.records
            .iter()
            .map(|record| record.clone().map(|(writer, bytes, empty)| (writer, &self.bytes[bytes], empty)))
    }

    /// That of one of the writers that [`Checked::iter`] gives.
    pub fn schema(&self, writer: usize) -> &RecordSchema {
        &self.schemas[&writer]
    }
}

impl RecordSchema {
    /// Text that stands alone, with more fields at the end. Each has a name, and a type that holds no other.
    pub fn text(&self, added: &[(&str, &str)]) -> Result<String> {
        stack::or_error(|| {
            if let (Some(text), []) = (&self.own_text, added) {
                return Ok(self.schema.portable_text(text, &self.limits));
            }
            let (own, mut fields) = (self.schema.root_record().map_or(&[][..], |record| &record.fields), Vec::new());
            for &(name, type_) in added {
                if own.iter().any(|field| field.name == name) {
                    return Err(Error::mismatch(format!(
                        "message_columns cannot add {name}: the schema has that field"
                    )));
                }
                let type_ = Schema::parse(type_, &ParsedOptions::default())?;
                fields.push((name.to_owned(), type_[type_.root].clone()));
            }
            let schema =
                if added.is_empty() { (*self.schema).clone() } else { self.schema.with_fields(fields.into_iter()) };
            Ok(schema.portable_text(&schema.to_json(), &self.limits))
        })
    }
}

#[doc(hidden)]
impl Decoder {
    /// The reader schema, the columns and the subject that the options give are those of the values.
    pub fn for_topic(options: &DecoderOptions, topic: &str, part: Part, store: Option<Store>) -> Result<Self> {
        let (own, asked) = options.checked()?;
        let mut decoder = match part {
            Part::Value => Self::with(options, asked, store)?,
            Part::Key if own.framing == Framing::Bare => {
                return Err(Error::argument("keys cannot be decoded with framing=bare, which has one schema"));
            }
            Part::Key => {
                let asked = ParsedOptions { schema: None, columns: None, ..(**asked).clone() };
                Self::with(options, &asked, None)?
            }
        };
        decoder.writers.registry.iter_mut().for_each(|registry| registry.serve_topic(topic, part == Part::Key));
        decoder.in_doubt = InDoubt::Settle;
        Ok(decoder)
    }

    /// Whether the stream's schema can be told from the subject, the log or these payloads. If so, it is fixed. Also
    /// true if reading will fail at one of them, so that later ones do not matter.
    pub fn learn(&mut self, payloads: &[Payload<'_>]) -> Result<bool> {
        let will_fail = self.options.on_damage != OnDamage::Skip && payloads.iter().any(|one| one.data.is_some());
        self.call(|decoder| Ok(decoder.common(payloads, InDoubt::Wait)?.is_some() || will_fail))
    }

    fn cell_writer(&mut self, payloads: &[Payload<'_>], style: JsonStyle) -> Result<CellWriter> {
        let common = self.common(payloads, InDoubt::Settle)?;
        CellWriter::new(&common.ok_or_else(|| Error::internal("no schema was settled on"))?.own, style)
    }

    /// The columns of [`Decoder::to_cells`], and whether they are the fields of a record.
    pub fn cell_names(&mut self) -> Result<(Vec<String>, bool)> {
        self.call(|decoder| Ok((decoder.cell_writer(&[], JsonStyle::Plain)?.names, decoder.is_record()?)))
    }

    /// Whether the columns are the fields of a record, and not one value.
    pub fn is_record(&mut self) -> Result<bool> {
        Ok(self.common(&[], InDoubt::Settle)?.is_some_and(|common| common.own.plan.reader.root_record().is_some()))
    }

    pub fn to_cells(&mut self, payloads: &[Payload<'_>], style: JsonStyle) -> Result<Cells> {
        self.call(|decoder| {
            let (writer, mut rows) = (decoder.cell_writer(payloads, style)?, Rows::new(&decoder.budget));
            decoder.each_record(payloads, true, |record| writer.row(record.map(|record| record.data), &mut rows))?;
            Ok(rows.take())
        })
    }

    /// Each keeps its bytes and its own schema, unless the options choose another.
    pub fn to_checked(&mut self, payloads: &[Payload<'_>]) -> Result<Checked> {
        let (mut checked, mut readers) = (Checked::default(), HashMap::new());
        self.call(|decoder| {
            decoder.each_record(payloads, decoder.has_chosen_schema, |record| {
                checked.records.push(record.map(|record| {
                    let start = checked.bytes.len();
                    checked.bytes.extend_from_slice(record.data);
                    readers.entry(record.writer).or_insert_with(|| record.decoder.plan.reader.clone());
                    (record.writer, start..checked.bytes.len(), record.empty_items)
                }));
                Ok(())
            })
        })?;
        for (writer, schema) in readers {
            let known = &self.writers.all[writer].known;
            let own_text = Arc::ptr_eq(&schema, &known.schema).then(|| known.text.clone());
            checked.schemas.insert(writer, RecordSchema { schema, own_text, limits: self.options.clone() });
        }
        Ok(checked)
    }
}

/// Makes messages of one schema's records.
pub struct Framer {
    mark: Vec<u8>,
    drops_length: bool,
}

impl Framer {
    /// Avro's single-object encoding.
    pub fn single_object(fingerprint: [u8; 8]) -> Self {
        Self { mark: [&SINGLE_OBJECT[..], &fingerprint].concat(), drops_length: false }
    }

    /// Confluent's, whose serializers write plain `bytes` without their length.
    pub fn confluent(id: u32, schema: &str) -> Result<Self> {
        let is_bytes = |schema: Schema| matches!(schema[schema.root].kind, Kind::Bytes);
        let drops_length = stack::or_error(|| Schema::parse(schema, &unlimited()).map(is_bytes))?;
        Ok(Self { mark: [&[CONFLUENT_ID][..], &id.to_be_bytes()].concat(), drops_length })
    }

    /// Replaces `message` with that of a checked record.
    pub fn frame(&self, record: &[u8], message: &mut Vec<u8>) {
        let length = if self.drops_length { varint::read(record).map_or(0, |(_, bytes)| bytes) } else { 0 };
        message.clone_from(&self.mark);
        message.extend_from_slice(&record[length..]);
    }
}

/// Whether two schemas that have been read before have one fingerprint, and give the same bytes other meanings.
pub fn are_confusable(one: &str, other: &str) -> Result<bool> {
    stack::or_error(|| {
        let (one, other) = (Schema::parse(one, &unlimited())?, Schema::parse(other, &unlimited())?);
        Ok(one.fingerprint() == other.fingerprint() && !one.means_the_same(&other))
    })
}

/// For schemas that have passed their source's limits.
fn unlimited() -> ParsedOptions {
    let most = usize::MAX;
    ParsedOptions { max_header_bytes: most, max_schema_depth: most, max_schema_nodes: most, ..ParsedOptions::default() }
}
