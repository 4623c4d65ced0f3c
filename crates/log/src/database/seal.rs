//! The checksum at the end of each page, in bytes that SQLite leaves alone.
//!
//! A page is sealed on its way into the journal, so that any SQLite can copy it from there into the file. The
//! journal's checksum cannot tell one seal from another, so `recovery` renews those that a power cut has left stale.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 4 | in a journal's first frame, the era of the file that it continues |
//! | 4 | there and in the first page, the era: the second salt of the journal that it was written to |
//! | 4 | [`MARK`] |
//! | 4 | the CRC-32 of all before it, little-endian |
//! | 8 | whatever keeps the journal's own checksum as SQLite computed it before the seal was added |

use std::ops::Range;

use super::journal::Header;
use super::version::{APPLICATION_ID, FORMAT_VERSION};

pub(super) const BYTES: usize = 24;
const MARK: [u8; 4] = *b"seal";

/// What SQLite's backups change in the file's header: the journal mode, and counters that only tell caches to reload.
const UNCHECKED_IN_HEADER: [Range<usize>; 4] = [18..20, 24..28, 40..44, 92..100];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Lineage {
    pub(super) continues: [u8; 4],
    pub(super) era: [u8; 4],
}

impl Lineage {
    pub(super) fn of(seal: &[u8; BYTES]) -> Self {
        let words = seal.as_chunks().0;
        Self { continues: words[0], era: words[1] }
    }
}

pub(super) fn is_first(page: &[u8]) -> bool {
    page.starts_with(b"SQLite format 3\0")
}

/// Whether the file with this first page has seals. A copy that SQLite has built anew has zeros in their place.
pub(super) fn are_in_use(first: &[u8]) -> bool {
    have_room(first) && first[first.len() - BYTES..][8..16] != [0; 8]
}

/// Whether the file with this first page is of our format, and leaves the end of each page free.
pub(super) fn have_room(first: &[u8]) -> bool {
    first[60..64] == FORMAT_VERSION.to_be_bytes() && first[68..72] == APPLICATION_ID.to_be_bytes() && first[20] != 0
}

pub(super) fn checksum(page: &[u8]) -> u32 {
    let (mut hasher, mut done) = (crc32fast::Hasher::new(), 0);
    for unchecked in UNCHECKED_IN_HEADER.iter().filter(|_| is_first(page)) {
        hasher.update(&page[done..unchecked.start]);
        done = unchecked.end;
    }
    hasher.update(&page[done..page.len() - 12]);
    hasher.finalize()
}

pub(super) fn is_intact(page: &[u8]) -> bool {
    page[page.len() - 12..][..4] == checksum(page).to_le_bytes()
}

pub(super) fn apply(page: &mut [u8], lineage: Lineage, journal: &Header) {
    let start = page.len() - BYTES;
    // The journal's checksum is linear, so it is enough to keep what the seal's bytes add to it.
    let wanted = journal.sum([0; 2], &page[start..]);
    page[start..][..12].copy_from_slice([lineage.continues, lineage.era, MARK].as_flattened());
    let checksum = checksum(page);
    page[start + 12..][..4].copy_from_slice(&checksum.to_le_bytes());
    let [first, second] = journal.sum([0; 2], &page[start..][..16]);
    let balance = [wanted[0].wrapping_sub(first), wanted[1].wrapping_sub(wanted[0])];
    let balance = balance.map(|sum| journal.order(sum.wrapping_sub(second)).to_ne_bytes());
    page[start + 16..].copy_from_slice(balance.as_flattened());
}
