//! A file that can be read only once, from front to back.

use std::io::{self, Cursor, Read};

use fastrand::Rng;
use rangeio_avro::ErrorKind::{Damaged, InvalidArgument};
use rangeio_avro::Source;

use crate::files::{SCHEMA, bulky, ids, numbered, random, row};
use crate::own_tracker::read_until;
use crate::read::{WAYS, all, by_records, refused, take};
use crate::skipping::{SKIP, mangled};
use crate::support::{Container, MARKER, long, options};

struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most])
    }
}

fn piped(file: &Container, most_read: usize, pairs: &[(&str, &str)]) -> Source {
    Source::from_stream("pipe", Trickle(Cursor::new(file.bytes.clone()), most_read), &options(pairs)).unwrap()
}

#[test]
fn a_pipe_gives_its_schema_and_then_its_records_once() {
    for (file, most_read) in [(numbered("deflate", &[2, 0, 3]), 1), (bulky("null", 9, 90_000), usize::MAX)] {
        for way in WAYS {
            let source = piped(&file, most_read, &[]);
            assert_eq!(source.arrow_schema().unwrap().fields().len(), 2);
            assert_eq!(way(&source).unwrap().ids, ids(0..file.records()));
            refused(way(&source), InvalidArgument, "only once");
        }
    }
}

#[test]
fn a_pipe_has_ranges_and_next_offsets_but_is_never_split() {
    let file = numbered("null", &[2, 0, 3]);
    for cut in 0..=file.size() {
        assert_eq!(all(&piped(&file, 1, &[]).with_range(cut..file.size()).unwrap()), file.owned_by(cut..file.size()));
        assert_eq!(read_until(piped(&file, 1, &[]).reader().unwrap(), cut).unwrap(), file.owned_by(0..cut));
    }
    let pieces = piped(&file, 1, &[("min_bundle_size", "0")]).split(10).unwrap();
    let mut reader = pieces[0].reader().unwrap();
    take(&mut reader, 1).unwrap();
    assert!(pieces.len() == 1 && reader.control().split_at_offset(file.offset(2)).unwrap().is_none());
}

#[test]
fn a_pipe_that_ends_early_is_truncated() {
    let whole = numbered("null", &[2]);
    for size in (4..whole.size()).filter(|&size| size != whole.offset(0)) {
        refused(by_records(&piped(&whole.clone().cut_to(size), 7, &[])), Damaged, "truncated");
    }
    let mut boasting = whole;
    boasting.bytes.extend([long(1), long(900 << 20), vec![0; 100]].concat());
    refused(by_records(&piped(&boasting, 7, &[("max_memory_bytes", "16MiB")])), Damaged, "truncated");
}

#[test]
fn damage_in_a_pipe_is_skipped_as_in_a_file() {
    let mut rng = Rng::with_seed(12);
    for round in 0..400 {
        let sound = random(&mut rng, 0);
        let file = mangled(&mut rng, sound);
        // Only a file can tell that a size beyond the limit is damage.
        let source = piped(&file, rng.usize(1..50), &[SKIP, ("max_block_bytes", "8000PiB")]);
        let found = WAYS[round % WAYS.len()](&source).unwrap();
        assert_eq!(found, by_records(&file.source(&[SKIP])).unwrap(), "round {round}");
    }
}

#[test]
fn skipping_never_goes_back_to_bytes_that_a_pipe_has_passed() {
    let mut rng = Rng::with_seed(13);
    for codec in ["null", "snappy"] {
        let file = (0..12).fold(Container::new(SCHEMA, codec), |file, id| {
            let noise: Vec<u8> = (0..40_000).map(|_| rng.u8(..)).collect();
            file.block(1 + u64::from(id % 3 == 1), row(id, [&MARKER[..], &long(1), &long(90_000), &noise].concat()))
        });
        for way in WAYS {
            let found = way(&piped(&file, 1000, &[SKIP])).unwrap();
            assert_eq!(found.ids, [0, 2, 3, 5, 6, 8, 9, 11]);
            assert_eq!(found.gaps, [1, 4, 7, 10].map(|block| file.extent(block)));
        }
    }
}
