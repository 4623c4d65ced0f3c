//! Where and when an id was first seen.

use crate::cursor::{Cursor, MAX_PARTITIONS};

/// 96 bits of an id's keyed hash.
pub(super) type Digest = [u8; 12];

const PARTITION_BITS: u32 = MAX_PARTITIONS.ilog2();

/// Stored as it is held: the digest, the offset, and a word with the milliseconds since 1970 above 20 bits of
/// partition. Numbers are little-endian.
#[derive(Clone, Copy, Default)]
pub(super) struct SeenId {
    pub(super) digest: Digest,
    offset: [u8; 8],
    time_and_partition: [u8; 8],
}

impl SeenId {
    pub(super) const BYTES: usize = size_of::<Self>();

    pub(super) fn new(digest: Digest, partition: u32, offset: u64, millis: u64) -> Self {
        let word = millis << PARTITION_BITS | u64::from(partition % MAX_PARTITIONS);
        Self { digest, offset: offset.to_le_bytes(), time_and_partition: word.to_le_bytes() }
    }

    pub(super) fn millis(&self) -> u64 {
        u64::from_le_bytes(self.time_and_partition) >> PARTITION_BITS
    }

    pub(super) fn place(&self) -> Cursor {
        let partition = u64::from_le_bytes(self.time_and_partition) % u64::from(MAX_PARTITIONS);
        Cursor { partition: partition as u32, offset: u64::from_le_bytes(self.offset) }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.digest);
        out.extend_from_slice(&self.offset);
        out.extend_from_slice(&self.time_and_partition);
    }

    pub(super) fn read(bytes: &[u8; Self::BYTES]) -> Self {
        let mut seen_id = Self::default();
        seen_id.digest.copy_from_slice(&bytes[..12]);
        seen_id.offset.copy_from_slice(&bytes[12..20]);
        seen_id.time_and_partition.copy_from_slice(&bytes[20..]);
        seen_id
    }
}
