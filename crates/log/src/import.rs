//! Publishes Avro records with ids that are the same on every run.

use sha2::{Digest, Sha256};

use crate::ids;
use crate::message::Message;
use crate::options::{IMPORTING, Options, PayloadFormat};
use crate::publisher::Publisher;
use rangeio_avro::JsonStyle;
use rangeio_avro::internal::{BaseType, Content, Datum, UNKNOWN_SIZE};
use rangeio_avro::{Error, Result};
use rangeio_avro::{Reader, Record, Source};

/// What starts Avro's single-object encoding, before the schema's fingerprint.
const SINGLE_OBJECT_MARK: [u8; 2] = [0xc3, 0x01];

impl Publisher {
    /// Publishes each record of a new `reader`, flushes, and returns how many there were.
    ///
    /// A record's id is made from its file's location, its block's offset and bytes, and its index. So an import
    /// that was interrupted is simply run again, and a deduplicating subscriber sees each record once.
    pub fn import(&self, reader: &mut Reader, options: &Options) -> Result<u64> {
        let options = options.parsed_for("an import", &[IMPORTING])?;
        let (mut record_ids, mut count) = (RecordIds::for_reader(reader)?, 0);
        let mut fingerprint = (None, [0; 8]);
        let mut message = Message::default();
        while reader.next_record()?.is_some() {
            // SAFETY: the reader has just given a record.
            let record = unsafe { reader.current_record() }?;
            let data = message.data.get_or_insert_default();
            if options.format == PayloadFormat::Json {
                *data = record.to_json(JsonStyle::Plain)?.into_bytes();
            } else {
                let block = record.as_block();
                if fingerprint.0.replace(block.schema_number()) != Some(block.schema_number()) {
                    fingerprint.1 = block.schema_fingerprint();
                }
                data.clear();
                [&SINGLE_OBJECT_MARK, &fingerprint.1[..], record.data()].iter().for_each(|part| data.extend(*part));
            }
            if let Some(field) = &options.key {
                message.key = key_of(&record.datum()?, field).map_err(|error| record.locate(error))?;
            }
            self.check(&message).map_err(|error| record.locate(error))?;
            self.publish_with_stable_id(&message, Some(record_ids.id_of(&record, reader)?))?;
            count += 1;
        }
        self.flush().map(|()| count)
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
