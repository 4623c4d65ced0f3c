//! The files that join an export together: one of whole messages or, if they are decoded, one for each schema.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::draft::Draft;
use super::encode::{self, MESSAGE_SCHEMA};
use super::folder::{Folder, Shelf};
use crate::decoders::{Decoded, Decoders, Outputs};
use crate::message::Received;
use crate::options::MessageColumn;
use crate::subscriber::{Next, Subscriber};
use rangeio_avro::internal::Checked;
use rangeio_avro::{Codec, Decoder, Error, Result, WriterOptions};

/// Each file takes two descriptors, and a round ends early for this many.
const MAX_FILES: usize = 64;

pub(super) struct Round {
    /// `None` if messages are kept whole.
    columns: Option<Vec<MessageColumn>>,
    codec: Codec,
    /// Each with its schema.
    drafts: Vec<(Shelf, String, Draft)>,
    /// The draft of each of the decoder's writers. Several marks may name one schema.
    by_writer: HashMap<usize, usize>,
    record: Vec<u8>,
    /// When the first message came or, until then, when the wait for it began.
    pub(super) began: Instant,
    pub(super) messages: u64,
    pub(super) tombstones: u64,
    pub(super) bytes: usize,
}

/// Messages that a subscriber has handed over.
pub(super) type Read = Decoded<Checked>;

impl Round {
    pub(super) fn new(columns: Option<Vec<MessageColumn>>, codec: Codec) -> Self {
        let (drafts, by_writer, record, began) = (Vec::new(), HashMap::new(), Vec::new(), Instant::now());
        Self { columns, codec, drafts, by_writer, record, began, messages: 0, tombstones: 0, bytes: 0 }
    }

    pub(super) fn has_many_files(&self) -> bool {
        self.by_writer.len() >= MAX_FILES
    }

    pub(super) fn read(&self, subscriber: &Subscriber, timeout: Duration) -> Result<Next<Read>> {
        match self.columns {
            Some(_) => subscriber.next_with(timeout, check),
            None => subscriber
                .next(timeout)?
                .try_map(|messages| Ok(Read { messages, skipped: Vec::new(), values: None, keys: None })),
        }
    }

    pub(super) fn add(&mut self, read: &Read, folder: &Folder) -> Result<()> {
        if self.drafts.is_empty() {
            self.began = Instant::now();
        }
        let mut records = read.values.as_ref().map(|checked| (checked, checked.iter()));
        for (index, received) in read.messages.iter().enumerate() {
            (self.messages, self.bytes) = (self.messages + 1, self.bytes + received.message.charge());
            match &mut records {
                None => self.add_whole(received, Shelf::Parts, folder)?,
                Some(_) if read.skipped.binary_search(&index).is_ok() => {
                    self.add_whole(received, Shelf::Damaged, folder)?
                }
                Some((checked, records)) => {
                    match records.next().ok_or_else(|| Error::internal("a record is missing"))? {
                        Some(record) => self.add_record(received, record, checked, folder)?,
                        None => self.add_whole(received, Shelf::Tombstones, folder).map(|()| self.tombstones += 1)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn add_whole(&mut self, received: &Received, shelf: Shelf, folder: &Folder) -> Result<()> {
        let known = self.drafts.iter().position(|(own, ..)| *own == shelf);
        let draft = known.map_or_else(|| self.draft(shelf, MESSAGE_SCHEMA, folder), Ok)?;
        self.record.clear();
        encode::message(received, &mut self.record);
        self.drafts[draft].2.append(&self.record, 0)
    }

    fn add_record(
        &mut self,
        received: &Received,
        (writer, record, empty_items): (usize, &[u8], u64),
        checked: &Checked,
        folder: &Folder,
    ) -> Result<()> {
        if !self.by_writer.contains_key(&writer) {
            let names = Vec::from_iter(self.columns.iter().flatten().map(|&column| (format!("_{column}"), column)));
            let added = Vec::from_iter(names.iter().map(|(name, column)| (&**name, encode::type_of(*column))));
            let draft = self.draft(Shelf::Parts, &checked.schema(writer).text(&added)?, folder)?;
            self.by_writer.insert(writer, draft);
        }
        self.record.clear();
        self.record.extend_from_slice(record);
        self.columns.iter().flatten().for_each(|&column| encode::column(column, received, &mut self.record));
        self.drafts[self.by_writer[&writer]].2.append(&self.record, empty_items)
    }

    fn draft(&mut self, shelf: Shelf, schema: &str, folder: &Folder) -> Result<usize> {
        if let Some(known) = self.drafts.iter().position(|(own, text, _)| (*own, &**text) == (shelf, schema)) {
            return Ok(known);
        }
        let options = WriterOptions::new().inherited_schema(schema).codec(self.codec);
        // The threads of one file are enough to fill the processor.
        let options = if self.drafts.iter().any(|(own, ..)| *own == shelf) || shelf != Shelf::Parts {
            options.threads(1)
        } else {
            options
        };
        self.drafts.push((
            shelf,
            schema.to_owned(),
            Draft::create(&folder.new_draft(shelf, self.drafts.len()), options)?,
        ));
        Ok(self.drafts.len() - 1)
    }

    /// Returns once all files are on the disk, with where each belongs.
    pub(super) fn finish(self) -> Result<Vec<Shelf>> {
        self.drafts.into_iter().map(|(shelf, _, draft)| draft.finish().map(|()| shelf)).collect()
    }
}

/// Takes no more messages than have `MAX_FILES` schemas.
fn check(decoders: &mut Decoders, mut messages: &[&Received]) -> Result<(usize, Outputs<Checked>)> {
    loop {
        let (count, outputs) = decoders.decode(messages, Decoder::to_checked)?;
        let writers = outputs.values.iter().flat_map(Checked::iter).flatten().map(|(writer, ..)| writer);
        if HashSet::<usize>::from_iter(writers).len() <= MAX_FILES {
            return Ok((count, outputs));
        }
        messages = &messages[..count / 2];
    }
}
