//! What a decoder gives. A range's events are `Began`, any records and gaps, and `Ended`.

use crate::range::ClaimedBlock;
use crate::source::damage::Damage;
use crate::source::definition::Resume;

pub(crate) enum Event<B> {
    /// The range's first block is at this offset.
    Began(u64),
    Records(Decoded<B>),
    Gap(Damage),
    /// The first block that the range does not own is at this offset.
    Ended(u64),
}

/// A batch that nobody has claimed yet, and the blocks that it came from.
pub(crate) struct Decoded<B> {
    /// There is none if all the blocks are empty.
    pub(crate) batch: Option<B>,
    pub(crate) bytes: usize,
    pub(crate) parts: Vec<Part>,
}

/// The records that one block gave to a batch. An empty block is a part too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub(crate) block: ClaimedBlock,
    pub(crate) first: u64,
    pub(crate) count: u64,
}

impl Part {
    /// Where to go on once `taken` of the part's records are handed over.
    pub(crate) fn after(&self, taken: u64) -> Resume {
        match self.first + taken {
            skip if skip == self.block.records => Resume { offset: self.block.end, skip: 0 },
            skip => Resume { offset: self.block.offset, skip },
        }
    }

    pub(crate) fn ends_block(&self) -> bool {
        self.first + self.count == self.block.records
    }
}
