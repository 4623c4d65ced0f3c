//! The layout of the `-wal` file. See <https://sqlite.org/fileformat2.html#walformat>.

use std::fs::File;
use std::io;

use super::pages::{bytes_at, is_page_size, read_or_zero};

pub(super) const HEADER: u64 = 32;
pub(super) const FRAME_HEADER: u64 = 24;

pub(super) struct Header([[u8; 4]; 8]);

impl Header {
    pub(super) fn read(journal: &File) -> io::Result<Self> {
        let bytes: [u8; HEADER as usize] = bytes_at(journal, 0)?;
        Ok(Self(std::array::from_fn(|word| bytes.as_chunks().0[word])))
    }

    pub(super) fn is_blank(&self) -> bool {
        self.0 == [[0; 4]; 8]
    }

    /// The one of its two salts that is drawn at random.
    pub(super) fn salt(&self) -> [u8; 4] {
        self.0[5]
    }

    /// Where the frames' checksums start. Nothing if the header is damaged.
    fn checked_sums(&self) -> Option<[u32; 2]> {
        let sums = self.sum([0; 2], self.0[..6].as_flattened());
        (sums == [self.0[6], self.0[7]].map(u32::from_be_bytes)).then_some(sums)
    }

    /// Turns a word as it is stored into a term of the checksum, and back.
    pub(super) fn order(&self, word: u32) -> u32 {
        if self.0[0][3] & 1 == 1 { word.to_be() } else { word.to_le() }
    }

    /// Continues SQLite's checksum over `bytes`.
    pub(super) fn sum(&self, sums: [u32; 2], bytes: &[u8]) -> [u32; 2] {
        bytes.as_chunks::<4>().0.as_chunks::<2>().0.iter().fold(sums, |[first, second], pair| {
            let [one, other] = pair.map(|word| self.order(u32::from_ne_bytes(word)));
            let first = first.wrapping_add(one).wrapping_add(second);
            [first, second.wrapping_add(other).wrapping_add(first)]
        })
    }
}

/// Where frame `number`, counted from 0, has its page.
pub(super) fn page_offset(number: u32, page_size: usize) -> u64 {
    HEADER + u64::from(number) * (FRAME_HEADER + page_size as u64) + FRAME_HEADER
}

pub(super) struct Frame<'a> {
    pub(super) page_number: u32,
    /// How many pages the file has, if this frame ends a transaction.
    pub(super) commit: Option<u32>,
    pub(super) page: &'a [u8],
    pub(super) page_offset: u64,
}

/// Shows `visit` the frames that SQLite's recovery accepts, and counts them.
pub(super) fn scan(journal: &File, header: &Header, mut visit: impl FnMut(Frame<'_>)) -> io::Result<u32> {
    let page_size = u32::from_be_bytes(header.0[2]) as usize;
    let Some(mut sums) = header.checked_sums().filter(|_| is_page_size(page_size) && page_size <= 1 << 16) else {
        return Ok(0);
    };
    let (mut frame, mut count) = (vec![0; FRAME_HEADER as usize + page_size], 0);
    while read_or_zero(journal, &mut frame, page_offset(count, page_size) - FRAME_HEADER)? {
        let (words, page) = (frame.as_chunks().0, &frame[FRAME_HEADER as usize..]);
        sums = header.sum(header.sum(sums, &frame[..8]), page);
        if words[2..4] != header.0[4..6] || sums != [words[4], words[5]].map(u32::from_be_bytes) {
            break;
        }
        let [page_number, pages] = [words[0], words[1]].map(u32::from_be_bytes);
        let commit = Some(pages).filter(|&pages| pages > 0);
        visit(Frame { page_number, commit, page, page_offset: page_offset(count, page_size) });
        count += 1;
    }
    Ok(count)
}

/// Whether the first `frames` frames are whole, unless the journal has started over since it had `salt`.
///
/// After a crash SQLite takes damage for an unfinished write, and drops all from there on without a word.
pub(super) fn is_whole(journal: &File, salt: u32, frames: u32) -> io::Result<bool> {
    let header = Header::read(journal)?;
    // An emptied journal keeps its length, so one without any was deleted.
    if journal.metadata()?.len() == 0 || header.checked_sums().is_none() {
        return Ok(false);
    }
    Ok(header.is_blank() || header.salt() != salt.to_ne_bytes() || scan(journal, &header, |_| {})? >= frames)
}
