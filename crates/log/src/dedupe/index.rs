//! Seen ids in memory, oldest first, found by digest.
//!
//! A bucket names its newest entry, and each entry the one before it in the bucket. Forgetting the oldest
//! entries only moves a boundary: links that point behind it end their chains. An entry takes 32 bytes, and a
//! bucket 5.

use std::collections::VecDeque;
use std::hint::black_box;

use super::seen_id::{Digest, SeenId};

/// Entries grow by pages, since doubling one array would need the old and the new at once.
const PAGE: usize = 1 << 13;
const FEWEST_BUCKETS: usize = 1 << 10;

#[derive(Clone, Copy)]
struct Entry {
    seen_id: SeenId,
    earlier: u32,
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Bucket {
    newest: u32,
    /// The marks of all that joined the chain since it was last empty. They spare most new ids a walk along it.
    marks: u8,
}

/// One or two bits, chosen by a byte that has no part in choosing the bucket.
fn mark(digest: &Digest) -> u8 {
    1 << (digest[4] & 7) | 1 << (digest[4] >> 5)
}

/// Entries are numbered as they come, modulo 2^32. A stale link that happens to name a live entry only leads into
/// another bucket's chain, where no digest matches.
pub(super) struct Index {
    pages: VecDeque<Vec<Entry>>,
    /// How much of the first page is forgotten.
    skipped: usize,
    oldest: u32,
    len: usize,
    buckets: Vec<Bucket>,
}

impl Default for Index {
    fn default() -> Self {
        Self::numbered_from(1)
    }
}

impl Index {
    fn numbered_from(oldest: u32) -> Self {
        let mut index = Self { pages: VecDeque::new(), skipped: 0, oldest, len: 0, buckets: Vec::new() };
        index.relink(FEWEST_BUCKETS);
        index
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    fn bucket(&self, digest: &Digest) -> usize {
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]) as usize & (self.buckets.len() - 1)
    }

    /// A link to the chain that may hold `digest`.
    fn chain(&self, digest: &Digest) -> u32 {
        let Bucket { newest, marks } = self.buckets[self.bucket(digest)];
        if marks & mark(digest) == mark(digest) { newest } else { self.nowhere() }
    }

    fn nowhere(&self) -> u32 {
        self.oldest.wrapping_sub(1)
    }

    fn rank(&self, link: u32) -> usize {
        link.wrapping_sub(self.oldest) as usize
    }

    /// The entry that `link` names and its rank, if it is among the `before` oldest.
    fn follow(&self, link: u32, before: usize) -> Option<(usize, &Entry)> {
        let rank = self.rank(link);
        (rank < before).then(|| (rank, &self.pages[(self.skipped + rank) / PAGE][(self.skipped + rank) % PAGE]))
    }

    /// Pulls what lookups will need into the cache. Here the misses overlap; in the lookups they would queue.
    pub(super) fn warm<'a>(&self, digests: impl Iterator<Item = &'a Digest>) {
        let mut links: Vec<u32> = digests.map(|digest| self.chain(digest)).collect();
        for _ in 0..3 {
            links.retain(|&link| self.rank(link) < self.len);
            for link in &mut links {
                *link = self.follow(*link, self.len).map_or(0, |(_, entry)| entry.earlier);
            }
        }
        black_box(links);
    }

    pub(super) fn find<'a>(&'a self, digest: &'a Digest) -> impl Iterator<Item = &'a SeenId> {
        let newest = self.follow(self.chain(digest), self.len);
        let chain = std::iter::successors(newest, |(rank, entry)| self.follow(entry.earlier, *rank));
        chain.map(|(_, entry)| &entry.seen_id).filter(move |seen_id| seen_id.digest == *digest)
    }

    pub(super) fn oldest_first(&self) -> impl Iterator<Item = &SeenId> {
        self.pages.iter().flatten().skip(self.skipped).map(|entry| &entry.seen_id)
    }

    pub(super) fn push(&mut self, seen_id: SeenId) {
        if self.len == self.buckets.len() {
            self.relink(self.len * 2);
        }
        let earlier = self.link(&seen_id.digest, self.len);
        let page = (self.skipped + self.len) / PAGE;
        if page == self.pages.len() {
            self.pages.push_back(Vec::with_capacity(PAGE));
        }
        self.pages[page].push(Entry { seen_id, earlier });
        self.len += 1;
    }

    pub(super) fn forget_oldest(&mut self, count: usize) {
        (self.len, self.oldest) = (self.len - count, self.oldest.wrapping_add(count as u32));
        self.pages.drain(..(self.skipped + count) / PAGE);
        self.skipped = (self.skipped + count) % PAGE;
        if self.buckets.len() > FEWEST_BUCKETS && self.len < self.buckets.len() / 8 {
            self.relink((self.len * 2).next_power_of_two().max(FEWEST_BUCKETS));
        }
    }

    /// Puts the entry of this rank at the head of its chain, and returns the link to the rest.
    fn link(&mut self, digest: &Digest, rank: usize) -> u32 {
        let bucket = self.bucket(digest);
        let Bucket { newest: earlier, marks } = self.buckets[bucket];
        let marks = mark(digest) | if self.rank(earlier) < rank { marks } else { 0 };
        self.buckets[bucket] = Bucket { newest: self.oldest.wrapping_add(rank as u32), marks };
        earlier
    }

    fn relink(&mut self, buckets: usize) {
        self.buckets = Vec::new();
        self.buckets.resize(buckets, Bucket { newest: self.nowhere(), marks: 0 });
        for rank in 0..self.len {
            let (page, slot) = ((self.skipped + rank) / PAGE, (self.skipped + rank) % PAGE);
            let digest = self.pages[page][slot].seen_id.digest;
            self.pages[page][slot].earlier = self.link(&digest, rank);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn finds_what_a_plain_queue_holds_also_when_numbers_wrap() {
        for first in [1, u32::MAX - 20_000] {
            let mut random = fastrand::Rng::with_seed(7);
            let digests: Vec<Digest> = (0..20_000).map(|_| std::array::from_fn(|_| random.u8(..))).collect();
            let (mut index, mut queue, mut stamp) = (Index::numbered_from(first), VecDeque::new(), 0);
            for round in 0..24 {
                for _ in 0..random.usize(..12_000) {
                    let digest = digests[random.usize(..digests.len())];
                    stamp += 1;
                    index.push(SeenId::new(digest, 0, 0, stamp));
                    queue.push_back((digest, stamp));
                }
                let forgotten = if round % 8 == 7 { queue.len() } else { random.usize(..=queue.len() / 2) };
                index.forget_oldest(forgotten);
                queue.drain(..forgotten);

                let mut expected: HashMap<Digest, Vec<u64>> = HashMap::new();
                queue.iter().rev().for_each(|(digest, stamp)| expected.entry(*digest).or_default().push(*stamp));
                index.warm(digests.iter());
                for digest in digests.iter().step_by(5) {
                    let found: Vec<u64> = index.find(digest).map(SeenId::millis).collect();
                    assert_eq!(found, expected.remove(digest).unwrap_or_default());
                }
            }
        }
    }
}
