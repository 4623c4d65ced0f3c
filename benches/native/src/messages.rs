//! Messages to Arrow: both decoders get the same slices, and the newest schema as the reader's.

use std::collections::HashMap;
use std::path::Path;

use arrow_avro::reader::ReaderBuilder;
use arrow_avro::schema::{AvroSchema, SchemaStore};

use crate::digest::Digest;
use crate::{Request, Result};

/// What `make_messages.py` wrote.
pub(crate) struct Messages {
    /// Oldest first.
    pub(crate) schemas: Vec<String>,
    pub(crate) payloads: Vec<&'static [u8]>,
}

/// By path. They stay for as long as the worker.
#[derive(Default)]
pub(crate) struct Loaded(pub(crate) HashMap<String, Messages>);

impl Loaded {
    pub(crate) fn load(&mut self, path: &str) -> Result<()> {
        if !self.0.contains_key(path) {
            let schemas = std::fs::read_to_string(Path::new(path).with_extension("schemas"))?;
            let (mut rest, mut payloads) = (&*std::fs::read(path)?.leak(), Vec::new());
            while let Some((length, after)) = rest.split_first_chunk() {
                let (payload, after) = after.split_at(u32::from_le_bytes(*length) as usize);
                payloads.push(payload);
                rest = after;
            }
            self.0
                .insert(path.to_owned(), Messages { schemas: schemas.lines().map(str::to_owned).collect(), payloads });
        }
        Ok(())
    }
}

impl Messages {
    pub(crate) fn reader_schema(&self) -> &str {
        self.schemas.last().map_or("", String::as_str)
    }

    pub(crate) fn by_peer(&self, request: &Request, mut digest: Option<&mut Digest>) -> Result<usize> {
        let (mut store, mut rows) = (SchemaStore::new(), 0);
        self.schemas.iter().try_for_each(|schema| store.register(AvroSchema::new(schema.clone())).map(drop))?;
        let builder = ReaderBuilder::new().with_batch_size(request.batch_rows.ok_or("no batch size")?);
        let builder = builder.with_reader_schema(AvroSchema::new(self.reader_schema().to_owned()));
        let mut decoder = builder.with_writer_schema_store(store).build_decoder()?;
        let mut take = |batch| {
            if let Some(batch) = std::hint::black_box(batch) {
                digest.iter_mut().for_each(|digest| digest.add(&batch));
                rows += batch.num_rows();
            }
        };
        for mut rest in self.payloads.iter().copied() {
            while !rest.is_empty() {
                rest = &rest[decoder.decode(rest)?..];
                // That is also how it changes the schema.
                if decoder.batch_is_full() {
                    take(decoder.flush()?);
                }
            }
        }
        take(decoder.flush()?);
        Ok(rows)
    }
}
