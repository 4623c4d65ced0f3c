//! A group of messages, sorted by their writers. Each is one record, with a place of its own in one buffer.

use std::sync::Arc;

use super::Decoder;

/// Where a message's record is in the buffer, and which of the group's rows it becomes.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) row: usize,
}

/// One writer's messages, in order.
pub(super) struct Share {
    pub(super) decoder: Arc<Decoder>,
    pub(super) frames: Vec<Frame>,
}

/// Each row is in one frame or among the blanks, and no frame reaches past `end`. The kernel relies on that.
#[derive(Default)]
pub(crate) struct Frames {
    shares: Vec<Share>,
    /// The shares that have frames.
    used: Vec<usize>,
    blanks: Vec<usize>,
    rows: usize,
    end: usize,
    bytes: usize,
}

impl Frames {
    /// Returns the number that the writer's messages are pushed with.
    pub(crate) fn add_writer(&mut self, decoder: Arc<Decoder>) -> usize {
        self.shares.push(Share { decoder, frames: Vec::new() });
        self.shares.len() - 1
    }

    pub(crate) fn decoder(&self, writer: usize) -> &Decoder {
        &self.shares[writer].decoder
    }

    pub(crate) fn clear(&mut self) {
        self.used.drain(..).for_each(|share| self.shares[share].frames.clear());
        self.blanks.clear();
        (self.rows, self.end, self.bytes) = (0, 0, 0);
    }

    #[inline]
    pub(crate) fn push(&mut self, writer: usize, start: usize, length: usize) {
        let (frames, end) = (&mut self.shares[writer].frames, start.saturating_add(length));
        if frames.is_empty() {
            self.used.push(writer);
        }
        frames.push(Frame { start, end, row: self.rows });
        (self.rows, self.end, self.bytes) = (self.rows + 1, self.end.max(end), self.bytes + length);
    }

    /// A row of nulls.
    pub(crate) fn push_blank(&mut self) {
        self.blanks.push(self.rows);
        self.rows += 1;
    }

    pub(super) fn shares(&self) -> impl ExactSizeIterator<Item = &Share> + Clone {
        self.used.iter().map(|&share| &self.shares[share])
    }

    pub(super) fn blanks(&self) -> &[usize] {
        &self.blanks
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn end(&self) -> usize {
        self.end
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Share {
    /// The frames that one of `lanes` lanes decodes, if the schema has lists. The last lane has those that are left over too.
    pub(super) fn of_lane(&self, lane: usize, lanes: usize) -> &[Frame] {
        let each = self.frames.len() / lanes;
        &self.frames[lane * each..if lane + 1 == lanes { self.frames.len() } else { (lane + 1) * each }]
    }
}
