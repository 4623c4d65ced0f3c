//! The files that these tests read. Every record starts with its number, so a loss or a repeat shows.

use std::ops::Range;
use std::path::Path;

use fastrand::Rng;

use crate::support::{Container, MARKER, long, sized};

pub const SCHEMA: &str =
    r#"{"type":"record","name":"Row","fields":[{"name":"id","type":"long"},{"name":"data","type":"bytes"}]}"#;
/// The others take milliseconds to set up for each block.
pub const QUICK_CODECS: [&str; 4] = ["null", "deflate", "snappy", "zstandard"];

pub fn row(id: i64, data: impl AsRef<[u8]>) -> Vec<u8> {
    [long(id), sized(data)].concat()
}

pub fn rows(ids: Range<i64>) -> Vec<u8> {
    ids.flat_map(|id| row(id, "abc")).collect()
}

pub fn ids(range: Range<i64>) -> Vec<i64> {
    range.collect()
}

/// Blocks of so many records each, numbered from 0.
pub fn numbered(codec: &str, counts: &[u64]) -> Container {
    numbered_from(0, codec, counts)
}

pub fn numbered_from(mut next: i64, codec: &str, counts: &[u64]) -> Container {
    counts.iter().fold(Container::new(SCHEMA, codec), |file, &count| {
        next += count as i64;
        file.block(count, rows(next - count as i64..next))
    })
}

/// Blocks of one record each, with `size` bytes that do not compress.
pub fn bulky(codec: &str, blocks: i64, size: usize) -> Container {
    let mut rng = Rng::with_seed(1);
    (0..blocks).fold(Container::new(SCHEMA, codec), |file, id| {
        let mut data = vec![0; size];
        rng.fill(&mut data);
        file.block(1, row(id, data))
    })
}

/// Up to 12 blocks, some of them empty, numbered from `first`.
pub fn random(rng: &mut Rng, first: i64) -> Container {
    let counts: Vec<u64> = (0..rng.usize(1..=12)).map(|_| rng.u64(0..7)).collect();
    numbered_from(first, rng.choice(QUICK_CODECS).unwrap(), &counts)
}

/// The file of Beam's vectors: records 100 to 104 in blocks at 103, 125 and 147, and 167 bytes in all.
pub fn beam_vector() -> Container {
    let values = |ids: Range<i64>| ids.flat_map(long).collect::<Vec<u8>>();
    let file = Container::new(&format!("{:52}", r#""long""#), "null");
    file.block(2, values(100..102)).block(2, values(102..104)).block(1, values(104..105))
}

/// Data that holds a whole block, of record -1, between two markers.
pub fn imitation() -> Vec<u8> {
    [&MARKER[..], &long(1), &sized(row(-1, "fake")), &MARKER, b"tail"].concat()
}

/// Records 0 to 4, a block each, whose data is full of markers and imitations.
pub fn treacherous(rng: &mut Rng) -> Container {
    let parts = [MARKER.to_vec(), imitation(), [&MARKER[..], &[0, 0], &MARKER].concat(), vec![0; 5], vec![2]];
    (0..5).fold(Container::new(SCHEMA, "null"), |file, id| {
        let data: Vec<u8> = (0..rng.usize(..3)).flat_map(|_| rng.choice(&parts).unwrap().clone()).collect();
        file.block(1, row(id, data))
    })
}

pub fn save(folder: &Path, name: &str, bytes: &[u8]) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

impl Container {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn records(&self) -> i64 {
        self.blocks.iter().map(|block| block.records as i64).sum()
    }

    pub fn offset(&self, block: usize) -> u64 {
        self.blocks[block].offset
    }

    pub fn extent(&self, block: usize) -> Range<u64> {
        self.blocks[block].offset..self.blocks[block].end
    }

    /// The records of the blocks that start in `range`, if they are numbered from 0.
    pub fn owned_by(&self, range: Range<u64>) -> Vec<i64> {
        let before = |cut| self.blocks.iter().filter(|block| block.offset < cut).map(|b| b.records as i64).sum();
        ids(before(range.start)..before(range.end))
    }

    /// Up to four places among the blocks, in order.
    pub fn random_cuts(&self, rng: &mut Rng) -> Vec<u64> {
        let mut cuts: Vec<u64> = (0..rng.usize(..5)).map(|_| rng.u64(self.offset(0)..=self.size())).collect();
        cuts.sort();
        cuts
    }

    pub fn flipped(mut self, offset: u64) -> Self {
        self.bytes[offset as usize] ^= 0x55;
        self
    }

    pub fn with_wrong_marker(self, block: usize) -> Self {
        let end = self.blocks[block].end;
        self.flipped(end - 1)
    }

    pub fn cut_to(mut self, size: u64) -> Self {
        self.bytes.truncate(size as usize);
        self
    }
}
