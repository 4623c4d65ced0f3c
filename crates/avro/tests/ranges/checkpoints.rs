//! A checkpoint at any record resumes with the next.

use fastrand::Rng;
use rangeio_avro::ErrorKind::InvalidArgument;

use crate::files::{ids, numbered, numbered_from, random};
use crate::read::{WAYS, all, by_records, refused, take, take_batches};
use crate::shelf::Shelf;
use crate::skipping::{SKIP, mangled};
use crate::support::{Container, long};

/// Up to four files, some of zero bytes, and how many records they hold.
fn several(rng: &mut Rng) -> (Shelf, i64) {
    let (mut files, mut records) = (Vec::new(), 0);
    for index in 0..rng.usize(1..5) {
        let file = random(rng, records);
        let is_empty = index > 0 && rng.u8(..4) == 0;
        records += if is_empty { 0 } else { file.records() };
        files.push(if is_empty { file.cut_to(0) } else { file });
    }
    (Shelf::new(files), records)
}

#[test]
fn a_checkpoint_after_any_record_resumes_exactly() {
    let mut rng = Rng::with_seed(8);
    for _ in 0..12 {
        let (shelf, records) = several(&mut rng);
        let pairs = [("batch_rows", &*rng.u32(1..9).to_string()), ("threads", "2"), ("min_bundle_size", "0")];
        let mut reader = shelf.source(&pairs).reader().unwrap();
        for taken in 0..=records + 1 {
            let rest = shelf.shipped(&reader.control().checkpoint().unwrap());
            assert_eq!(WAYS[rng.usize(..WAYS.len())](&rest).unwrap().ids, ids(taken..records));
            if taken % 5 == 0 {
                let pieces = rest.split(rng.u64(20..200)).unwrap();
                let found: Vec<i64> = pieces.iter().flat_map(|piece| all(&shelf.shipped(piece))).collect();
                assert_eq!(found, ids(taken..records));
            }
            take(&mut reader, 1).unwrap();
        }
    }
}

#[test]
fn a_checkpoint_inside_any_batch_resumes_exactly() {
    let mut rng = Rng::with_seed(9);
    for _ in 0..12 {
        let (shelf, records) = several(&mut rng);
        let mut reader = shelf.source(&[("batch_rows", &rng.u32(1..20).to_string())]).reader().unwrap();
        while let [first, .., last] | [first @ last] = take_batches(&mut reader, 1).unwrap()[..] {
            for taken in first..=last {
                let rest = reader.control().with_records_taken(taken as u64).checkpoint().unwrap();
                assert_eq!(all(&shelf.shipped(&rest)), ids(taken..records));
            }
            assert_eq!(all(&shelf.shipped(&reader.control().checkpoint().unwrap())), ids(last + 1..records));
        }
    }
}

#[test]
fn a_job_that_restarts_again_and_again_meets_each_record_and_gap_once() {
    let mut rng = Rng::with_seed(10);
    for round in 0..100 {
        let files = [0, 100].map(|first| random(&mut rng, first));
        let shelf = Shelf::new(files.map(|file| mangled(&mut rng, file)));
        let mut source = shelf.source(&[SKIP, ("batch_rows", "4")]);
        let expected = by_records(&source).unwrap();
        let (mut found, mut gaps) = (Vec::new(), Vec::new());
        loop {
            let mut reader = source.reader().unwrap();
            let step = rng.choice([take, take_batches]).unwrap()(&mut reader, rng.usize(1..4)).unwrap();
            gaps.extend(reader.control().damage().into_iter().map(|damage| damage.range));
            if step.is_empty() {
                break;
            }
            found.extend(step);
            source = shelf.shipped(&reader.control().checkpoint().unwrap());
        }
        assert_eq!((found, gaps), (expected.ids, expected.gaps), "round {round}");
    }
}

#[test]
fn a_checkpoint_leaves_out_what_was_split_off_and_can_be_split_itself() {
    let file = numbered("null", &[3; 4]);
    let mut reader = file.source(&[]).reader().unwrap();
    take(&mut reader, 1).unwrap();
    reader.control().split_at_offset(file.offset(3)).unwrap().unwrap();
    let mut resumed = reader.control().checkpoint().unwrap().reader().unwrap();
    assert_eq!(take(&mut resumed, 1).unwrap(), [1]);
    let rest = resumed.control().split_at_offset(file.offset(1) + 1).unwrap().unwrap();
    assert_eq!((all(&resumed.control().source()), all(&rest)), (ids(1..6), ids(6..9)));
}

#[test]
fn a_checkpoint_keeps_the_columns_that_the_first_file_chose() {
    let narrower = r#"{"type":"record","name":"Row","fields":[{"name":"id","type":"int"}]}"#;
    let wider = narrower.replace("int", "long");
    let files = [Container::new(&wider, "null").block(1, long(0)), Container::new(narrower, "null").block(2, [2, 4])];
    let shelf = Shelf::new(files);
    let mut reader = shelf.source(&[("batch_rows", "1")]).reader().unwrap();
    take_batches(&mut reader, 2).unwrap();
    let mut resumed = shelf.shipped(&reader.control().checkpoint().unwrap()).reader().unwrap();
    assert_eq!(take_batches(&mut resumed, usize::MAX).unwrap(), [2]);
}

#[test]
fn a_record_before_the_last_batch_has_no_checkpoint() {
    let mut reader = numbered_from(0, "null", &[2, 2]).source(&[("batch_rows", "2")]).reader().unwrap();
    take_batches(&mut reader, 2).unwrap();
    refused(reader.control().with_records_taken(1).checkpoint(), InvalidArgument, "before the last batch");
}
