//! Publishes Avro records with ids that are the same on every run.

use std::collections::HashMap;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use crate::ids;
use crate::message::Message;
use crate::options::{IMPORTING, Options, PayloadFormat, REGISTRY};
use crate::publisher::Publisher;
use crate::stop::Stop;
use rangeio_avro::JsonStyle;
use rangeio_avro::internal::{BaseType, Content, Datum, Framer, Registry, UNKNOWN_SIZE};
use rangeio_avro::{Error, Result};
use rangeio_avro::{Reader, Record, RecordBlock, Source};

impl Publisher {
    /// Publishes each record of a new `reader`, flushes, and returns how many there were.
    ///
    /// A record's id is made from its file's location, its block's offset and bytes, and its index. So an import
    /// that was interrupted is simply run again, and a deduplicating subscriber sees each record once.
    pub fn import(&self, reader: &mut Reader, options: &Options) -> Result<u64> {
        let (values, registry) =
            (options.parsed_for("an import", &[IMPORTING, REGISTRY])?, Registry::new(options.of_decoder())?);
        if values.format == PayloadFormat::Confluent && registry.is_none() {
            return Err(Error::argument("format=confluent needs the option schema_registry"));
        }
        let (mut record_ids, mut count) = (RecordIds::for_reader(reader)?, 0);
        let mut framers = Framers { publisher: self, registry, by_schema: HashMap::new(), current: None };
        let mut message = Message::default();
        while reader.next_record()?.is_some() {
            // SAFETY: the reader has just given a record.
            let record = unsafe { reader.current_record() }?;
            let data = message.data.get_or_insert_default();
            if values.format == PayloadFormat::Json {
                *data = record.to_json(JsonStyle::Plain)?.into_bytes();
            } else {
                let framer = framers.of(record.as_block()).map_err(|error| error.in_file(record.path()))?;
                framer.frame(record.data(), data);
            }
            if let Some(field) = &values.key {
                message.key = key_of(&record.datum()?, field).map_err(|error| record.locate(error))?;
            }
            self.check(&message).map_err(|error| record.locate(error))?;
            self.publish_with_stable_id(&message, Some(record_ids.id_of(&record, reader)?))?;
            count += 1;
        }
        self.flush().map(|()| count)
    }
}

/// Registers or stores each schema before the first message that needs it.
struct Framers<'a> {
    publisher: &'a Publisher,
    registry: Option<Registry>,
    by_schema: HashMap<String, Rc<Framer>>,
    /// With the reader's number for its schema.
    current: Option<(u64, Rc<Framer>)>,
}

impl Framers<'_> {
    fn of(&mut self, block: &RecordBlock<'_>) -> Result<&Framer> {
        let (number, publisher) = (block.schema_number(), self.publisher);
        let framer = match self.current.take().filter(|current| current.0 == number) {
            Some((_, framer)) => framer,
            None if self.by_schema.contains_key(block.schema()) => self.by_schema[block.schema()].clone(),
            None => {
                let (schema, is_cancelled) = (block.schema(), || publisher.cancel_check.is_set());
                let framer = match &mut self.registry {
                    Some(registry) => {
                        Framer::confluent(registry.register(publisher.topic(), schema, &is_cancelled)?, schema)
                    }
                    None => publisher.keep_schema(schema).map(|()| Framer::single_object(block.schema_fingerprint())),
                };
                self.by_schema.entry(schema.to_owned()).or_insert(Rc::new(framer?)).clone()
            }
        };
        Ok(&self.current.insert((number, framer)).1)
    }
}

/// Makes the id of each record from its file and block. Stored ids depend on how those are hashed.
struct RecordIds {
    source: Source,
    path: Option<String>,
    location: [u8; 32],
    block: Option<u64>,
    hashed: Sha256,
}

impl RecordIds {
    fn for_reader(reader: &mut Reader) -> Result<Self> {
        let source = reader.control().source();
        if let Some(pipe) = source.files()?.iter().find(|file| file.size == UNKNOWN_SIZE) {
            let cause = "a pipe cannot be imported, since ids are made from a file's location; save it to a file";
            return Err(Error::argument(cause).in_file(&pipe.path));
        }
        if !reader.keep_stored_blocks() {
            return Err(Error::argument("an import needs a reader that has not been read from"));
        }
        Ok(Self { source, path: None, location: [0; 32], block: None, hashed: Sha256::new() })
    }

    fn id_of(&mut self, record: &Record<'_>, reader: &Reader) -> Result<ids::Id> {
        if self.path.as_deref() != Some(record.path()) {
            self.location = Sha256::digest(self.source.canonical_location(record.path())?).into();
            (self.path, self.block) = (Some(record.path().to_owned()), None);
        }
        let offset = record.block_offset();
        if self.block.replace(offset) != Some(offset) {
            self.hashed = Sha256::new_with_prefix(self.location).chain_update(Sha256::digest(reader.stored_block()?));
            self.hashed.update(offset.to_be_bytes());
        }
        ids::derived(&self.hashed.clone().chain_update(record.index().to_be_bytes()).finalize().into())
    }
}

/// Bytes and text as they are, numbers and booleans as text, and null as no key.
fn key_of(record: &Datum<'_>, field: &str) -> Result<Vec<u8>> {
    let mut value = record;
    for name in field.split('.') {
        value = match (&value.content, value.base_type()) {
            (Content::Null, _) => break,
            (Content::Children(fields), BaseType::Record) => {
                fields.iter().find(|field| field.key == name).ok_or_else(|| {
                    let names = fields.iter().map(|field| field.key).collect::<Vec<_>>().join(", ");
                    Error::mismatch(format!("there is no field {name:?} for the key; the fields are {names}"))
                })?
            }
            _ => return Err(Error::mismatch(format!("the key {field:?} looks for {name:?} in what is not a record"))),
        };
    }
    Ok(match value.content {
        Content::Null => Vec::new(),
        Content::Bytes(bytes) => bytes.to_vec(),
        Content::Decimal(decimal) => decimal.bytes.to_vec(),
        Content::Text(text) | Content::Symbol(_, text) => text.into(),
        Content::Boolean(flag) => flag.to_string().into(),
        Content::Whole(number) => number.to_string().into(),
        Content::Float(number) => number.to_string().into(),
        Content::Double(number) => number.to_string().into(),
        Content::Children(_) => {
            let kind = value.keyword();
            return Err(Error::mismatch(format!("the key {field:?} must be a single value, and its type is {kind}")));
        }
    })
}
