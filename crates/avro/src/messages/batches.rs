//! Takes payloads to the Arrow kernel, a group at a time.

use arrow_array::RecordBatch;

use super::call::Reports;
use super::common::Common;
use super::framing::Payload;
use super::writers::Writers;
use crate::decode::{Frames, MessageColumns, Refusal};
use crate::error::{Error, Result};
use crate::lanes::prefetch;
use crate::memory::{Budget, Bytes};

/// A group and its columns should stay in the processor's cache.
const GROUP_BYTES: usize = 128 << 10;
const GROUP_MESSAGES: usize = 2048;
/// Enough to keep the lanes busy, however large the messages are.
const MIN_GROUP_MESSAGES: usize = 16;
const LARGEST_GROUP_BYTES: usize = 4 << 20;
/// Payloads lie anywhere in memory, so the processor cannot guess where the next one is.
const PREFETCHED_MESSAGES: usize = 4;
const TOMBSTONE: u32 = u32::MAX;

/// The parts of a decoder that a call works with.
pub(super) type Context<'a> = (&'a mut Writers, &'a Common, &'a mut Reports);

struct Item<'a> {
    record: &'a [u8],
    index: usize,
    /// Its writer's number in the frames.
    share: u32,
    lacks_length: bool,
}

pub(super) struct Batches {
    pub(super) columns: MessageColumns,
    frames: Frames,
    /// By writer: its number in the frames, and whether its records lack their length.
    shares: Vec<Option<(u32, bool)>>,
    /// The most that any of the writers needs.
    padding: usize,
    buffer: Bytes,
}

impl Batches {
    pub(super) fn new(common: &Common, budget: &Budget) -> Result<Self> {
        let columns = MessageColumns::new(common.own.clone(), budget)?;
        Ok(Self { columns, frames: Frames::default(), shares: Vec::new(), padding: 0, buffer: Bytes::new(budget) })
    }

    /// Payloads that lie in `arena` are read where they are.
    pub(super) fn decode(
        &mut self,
        payloads: &[Payload<'_>],
        arena: &[u8],
        (writers, common, reports): Context<'_>,
    ) -> Result<RecordBatch> {
        self.columns.clear();
        let (mut group, mut bytes) = (Vec::with_capacity(payloads.len().min(GROUP_MESSAGES)), 0);
        for (index, payload) in payloads.iter().enumerate() {
            match self.item(index, payload, writers, common) {
                Ok(item) => {
                    bytes += item.record.len();
                    group.push(item);
                }
                Err(error) => {
                    if !reports.skips {
                        // An earlier message may be bad too.
                        self.append(&group, arena, common, reports)?;
                    }
                    reports.blame(index, error)?;
                }
            }
            let is_large = bytes >= if group.len() < MIN_GROUP_MESSAGES { LARGEST_GROUP_BYTES } else { GROUP_BYTES };
            if is_large || group.len() == GROUP_MESSAGES {
                self.append(&group, arena, common, reports)?;
                group.clear();
                bytes = 0;
            }
        }
        self.append(&group, arena, common, reports)?;
        self.columns.finish()
    }

    #[inline(always)]
    fn item<'a>(
        &mut self,
        index: usize,
        payload: &Payload<'a>,
        writers: &mut Writers,
        common: &Common,
    ) -> Result<Item<'a>> {
        let Some((writer, record)) = writers.identify(payload)? else {
            return Ok(Item { record: &[], index, share: TOMBSTONE, lacks_length: false });
        };
        let (share, lacks_length) = match self.shares.get(writer) {
            Some(&Some(known)) => known,
            _ => self.add_writer(writer, writers, common)?,
        };
        Ok(Item { record, index, share, lacks_length })
    }

    #[cold]
    fn add_writer(&mut self, number: usize, writers: &Writers, common: &Common) -> Result<(u32, bool)> {
        let decoder = common.decoder_for(&writers.all[number].known)?;
        self.padding = self.padding.max(MessageColumns::padding(&decoder)?);
        self.shares.resize(writers.all.len(), None);
        Ok(*self.shares[number].insert((self.frames.add_writer(decoder) as u32, writers.all[number].lacks_length)))
    }

    /// The columns take all of a group or none of it, so it is halved until the messages to blame are alone.
    fn append(&mut self, group: &[Item<'_>], arena: &[u8], common: &Common, reports: &mut Reports) -> Result<()> {
        if group.is_empty() {
            return Ok(());
        }
        let offered = match self.frame_in_place(group, arena) {
            Some(()) => self.columns.append(arena, &self.frames),
            None => self
                .frame_copies(group)
                .map_err(Refusal::from)
                .and_then(|()| self.columns.append(&self.buffer, &self.frames)),
        };
        match (offered, group) {
            (Ok(()), _) => Ok(()),
            (Err(refusal), [item]) => reports.blame(item.index, common.advise(self.explain(item, refusal))),
            (Err(_), _) => {
                let (first, second) = group.split_at(group.len() / 2);
                [first, second].into_iter().try_for_each(|half| self.append(half, arena, common, reports))
            }
        }
    }

    fn frame_in_place(&mut self, group: &[Item<'_>], arena: &[u8]) -> Option<()> {
        let room = arena.len().checked_sub(self.padding)?;
        self.frames.clear();
        for item in group {
            let start = item.record.as_ptr().addr().wrapping_sub(arena.as_ptr().addr());
            match item.share {
                TOMBSTONE => self.frames.push_blank(),
                _ if item.lacks_length || start > room || item.record.len() > room - start => return None,
                share => self.frames.push(share as usize, start, item.record.len()),
            }
        }
        Some(())
    }

    fn frame_copies(&mut self, group: &[Item<'_>]) -> Result<()> {
        self.frames.clear();
        self.buffer.clear();
        for (index, item) in group.iter().enumerate() {
            if let Some(later) = group.get(index + PREFETCHED_MESSAGES) {
                prefetch(later.record.as_ptr(), later.record.len());
            }
            let start = self.buffer.len();
            put(item, &mut self.buffer)?;
            match item.share {
                TOMBSTONE => self.frames.push_blank(),
                share => self.frames.push(share as usize, start, self.buffer.len() - start),
            }
        }
        self.buffer.extend_to(self.buffer.len() + self.padding)
    }

    /// The kernel does not know what was wrong with its input. The walker does.
    fn explain(&mut self, item: &Item<'_>, refusal: Refusal) -> Error {
        self.buffer.clear();
        let checked = put(item, &mut self.buffer).and_then(|()| match item.share {
            TOMBSTONE => Ok(()),
            share => self.frames.decoder(share as usize).check_records(&self.buffer, 1, |_, _| Ok(())),
        });
        match (checked, refusal) {
            (Err(error), _) | (_, Refusal::Failed(error)) => error,
            (Ok(()), Refusal::Full) => Error::internal("a batch refused one message"),
        }
    }
}

#[inline(always)]
fn put(item: &Item<'_>, buffer: &mut Bytes) -> Result<()> {
    if item.lacks_length {
        buffer.put_long(item.record.len() as i64)?;
    }
    buffer.put(item.record)
}
