//! A caller's own tracker decides which blocks are read, through `next_offset` and `end_at`.

use rangeio_avro::ErrorKind::{Damaged, InvalidArgument};
use rangeio_avro::{Reader, Result};

use crate::files::{SCHEMA, ids, imitation, numbered, row, rows};
use crate::read::{all, refused, take, take_batches};
use crate::shelf::Shelf;
use crate::support::Container;

/// Reads as Beam's restriction tracker for a range that ends at `end` would.
pub fn read_until(mut reader: Reader, end: u64) -> Result<Vec<i64>> {
    let mut found = Vec::new();
    while reader.next_offset()?.is_some_and(|offset| offset < end) {
        found.extend(take(&mut reader, 1)?);
    }
    reader.end_at(end)?;
    assert!(take(&mut reader, 1)?.is_empty());
    Ok(found)
}

#[test]
fn a_tracker_can_end_the_reader_at_every_byte() {
    for codec in ["null", "deflate"] {
        let file = numbered(codec, &[0, 2, 0, 0, 3, 1, 0]);
        for start in [0, file.offset(1) + 1] {
            let source = file.source(&[]).with_range(start..file.size()).unwrap();
            for end in start..=file.size() {
                assert_eq!(read_until(source.reader().unwrap(), end).unwrap(), file.owned_by(start..end), "{end}");
            }
        }
    }
}

#[test]
fn the_next_offset_claims_nothing_and_leaves_the_kind_of_output_open() {
    let file = numbered("null", &[2, 2]);
    let mut reader = file.source(&[("batch_rows", "2"), ("columns", "id")]).reader().unwrap();
    assert_eq!([reader.next_offset().unwrap(), reader.next_offset().unwrap()], [Some(file.offset(0)); 2]);
    assert_eq!(reader.control().progress().fraction_consumed, Some(0.0));
    assert_eq!(reader.next_batch().unwrap().unwrap().num_columns(), 1);
    assert_eq!(reader.next_offset().unwrap(), Some(file.offset(1)));
    let rest = reader.control().split_at_offset(file.offset(1)).unwrap().unwrap();
    assert_eq!(reader.next_offset().unwrap(), None);
    assert_eq!((take_batches(&mut reader, 1).unwrap(), all(&rest)), (vec![], vec![2, 3]));
}

#[test]
fn asking_in_the_middle_of_a_block_leaves_its_records_intact() {
    for codec in ["null", "snappy"] {
        // Each block fills the reader's buffer, so looking at the next would replace it.
        let file = (0..6).fold(Container::new(SCHEMA, codec), |file, block| {
            file.block(2, [row(block * 2, vec![1; 200_000]), row(block * 2 + 1, "")].concat())
        });
        let mut reader = file.source(&[("max_memory_bytes", "2MiB")]).reader().unwrap();
        for id in 0..12 {
            let offset = reader.next_offset().unwrap();
            assert_eq!(take(&mut reader, 1).unwrap(), [id]);
            assert_eq!(offset, Some(file.offset(id as usize / 2)));
        }
    }
}

#[test]
fn damage_past_the_trackers_end_is_not_this_readers() {
    let file = numbered("null", &[2, 2]).with_wrong_marker(1);
    assert_eq!(read_until(file.source(&[]).reader().unwrap(), file.offset(1)).unwrap(), [0, 1]);
    refused(read_until(file.source(&[]).reader().unwrap(), file.offset(1) + 1), Damaged, "sync marker");
}

#[test]
fn the_seam_is_checked_at_the_trackers_end() {
    let file = Container::new(SCHEMA, "null").block(1, row(0, imitation())).block(0, []).block(1, rows(1..2));
    refused(read_until(file.source(&[]).reader().unwrap(), file.offset(0) + 1), Damaged, "imitates a block");
    assert_eq!(read_until(file.source(&[]).reader().unwrap(), file.offset(1)).unwrap(), [0]);
}

#[test]
fn an_end_that_would_repeat_or_lose_records_is_refused() {
    let file = numbered("null", &[2, 2]);
    let mut reader = file.source(&[]).reader().unwrap();
    take(&mut reader, 3).unwrap();
    refused(reader.end_at(file.offset(1)), InvalidArgument, "was read");
    refused(reader.end_at(file.size() + 1), InvalidArgument, "outside the range");
    assert_eq!(take(&mut reader, usize::MAX).unwrap(), ids(3..4));
    refused(reader.end_at(file.size() - 1), InvalidArgument, "finished");
    let mut of_two = Shelf::new([file.clone(), file]).source(&[]).reader().unwrap();
    refused(of_two.next_offset(), InvalidArgument, "one file");
}

#[test]
fn a_reader_that_is_cancelled_after_a_look_closes_its_file() {
    let shelf = Shelf::new([numbered("null", &[1, 1])]);
    let mut reader = shelf.source(&[]).reader().unwrap();
    let closed = shelf.copies();
    reader.next_offset().unwrap();
    assert_eq!(shelf.copies(), closed + 1);
    reader.control().cancel();
    assert_eq!(reader.next_batch().unwrap_err().kind(), rangeio_avro::ErrorKind::Cancelled);
    assert_eq!(shelf.copies(), closed);
}
