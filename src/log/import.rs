//! Publishes Avro records with ids that are the same on every run.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::message::Message;
use super::options::{IMPORTING, Options, Payload};
use super::{Publisher, ids};
use crate::decode::{Content, Datum, JsonStyle};
use crate::error::{Error, Result};
use crate::source::{Reader, Record};

/// What starts Avro's single-object encoding, before the schema's fingerprint.
const SINGLE_OBJECT_MARK: [u8; 2] = [0xc3, 0x01];

impl Publisher {
    /// Publishes each record of a new `reader`, flushes, and returns how many there were.
    ///
    /// A record's id is made from its file's location, its block's offset and bytes, and its index. So an import
    /// that was interrupted is simply run again, and a deduplicating subscriber sees each record once.
    pub fn import(&self, reader: &mut Reader, options: &Options) -> Result<u64> {
        let options = options.values_for("an import", &[IMPORTING])?;
        reader.track_origins()?;
        self.log_file.iter().try_for_each(|file| check_not_among_files(file, reader))?;
        let (mut origin, mut count) = (Origin::default(), 0);
        let mut fingerprint = (None, [0; 8]);
        let mut message = Message::default();
        while reader.next_record()?.is_some() {
            let record = reader.current_record()?;
            let data = message.data.get_or_insert_default();
            if options.format == Payload::Json {
                *data = record.to_json(JsonStyle::Plain)?.into_bytes();
            } else {
                let block = record.as_block();
                if fingerprint.0.replace(block.schema_number()) != Some(block.schema_number()) {
                    fingerprint.1 = block.parsed_schema().fingerprint();
                }
                data.clear();
                [&SINGLE_OBJECT_MARK, &fingerprint.1[..], record.data()].iter().for_each(|part| data.extend(*part));
            }
            if let Some(field) = &options.key {
                message.key = key_of(&record.datum()?, field).map_err(|error| record.locate(error))?;
            }
            self.check(&message).map_err(|error| record.locate(error))?;
            self.publish_repeatably(&message, Some(origin.id_of(&record, reader)?))?;
            count += 1;
        }
        self.flush().map(|()| count)
    }
}

/// Closing one of the log's own files after reading it would drop SQLite's locks for the whole process.
fn check_not_among_files(log_file: &Path, reader: &Reader) -> Result<()> {
    let own = log_file.canonicalize().map_err(|error| Error::io(&error))?.into_os_string().into_encoded_bytes();
    for file in reader.control().source().files()? {
        if matches!(reader.canonical_location(&file.path)?.strip_prefix(&own[..]), Some(b"" | b"-wal" | b"-shm")) {
            return Err(
                Error::argument("this is the log's own file; name only Avro files, as *.avro does").in_file(&file.path)
            );
        }
    }
    Ok(())
}

/// The file and block that records currently come from. Stored ids depend on how it is hashed.
#[derive(Default)]
struct Origin {
    path: Option<String>,
    location: [u8; 32],
    block: Option<u64>,
    hashed: Sha256,
}

impl Origin {
    fn id_of(&mut self, record: &Record<'_>, reader: &Reader) -> Result<ids::Id> {
        if self.path.as_deref() != Some(record.path()) {
            self.location = Sha256::digest(reader.canonical_location(record.path())?).into();
            (self.path, self.block) = (Some(record.path().to_owned()), None);
        }
        let offset = record.block_offset();
        if self.block.replace(offset) != Some(offset) {
            self.hashed = Sha256::new_with_prefix(self.location).chain_update(reader.block_digest(offset)?);
            self.hashed.update(offset.to_be_bytes());
        }
        ids::derived(&self.hashed.clone().chain_update(record.index().to_be_bytes()).finalize().into())
    }
}

/// Bytes and text as they are, numbers and booleans as text, and null as no key.
fn key_of(record: &Datum<'_>, field: &str) -> Result<Vec<u8>> {
    let mut value = record;
    for name in field.split('.') {
        value = match (&value.content, &value.type_.kind) {
            (Content::Null, _) => break,
            (Content::Children(fields), crate::schema::Kind::Record(_)) => {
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
        Content::Text(text) | Content::Symbol(_, text) => text.into(),
        Content::Boolean(flag) => flag.to_string().into(),
        Content::Whole(number) => number.to_string().into(),
        Content::Float(number) => number.to_string().into(),
        Content::Double(number) => number.to_string().into(),
        Content::Children(_) => {
            let kind = value.type_.kind.keyword();
            return Err(Error::mismatch(format!("the key {field:?} must be a single value, and its type is {kind}")));
        }
    })
}
