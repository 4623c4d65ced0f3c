//! The parallel scan.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::thread;

use fastrand::Rng;
use rangeio_avro::ErrorKind::{Cancelled, Damaged, Internal, NotAvro};
use rangeio_avro::{Error, Source};

use crate::files::{SCHEMA, bulky, ids, imitation, numbered, numbered_from, row};
use crate::read::{batch_ids, by_json, by_records, by_scan, refused};
use crate::shelf::Shelf;
use crate::support::{Container, long, sized};

/// Small batches make small pieces, so that small files keep several threads busy.
const SMALL_PIECES: [(&str, &str); 2] = [("threads", "4"), ("batch_bytes", "200")];

fn until_error(source: &Source) -> (Vec<i64>, Error) {
    let mut batches: Vec<_> = source.scan().unwrap().collect();
    let error = batches.pop().unwrap().unwrap_err();
    (batches.into_iter().flat_map(|batch| batch_ids(&batch.unwrap())).collect(), error)
}

#[test]
fn one_large_file_comes_in_order_and_is_counted() {
    let file = bulky("snappy", 2000, 4000);
    let mut scan = file.source(&[("threads", "4"), ("batch_bytes", "256KiB")]).scan().unwrap();
    assert_eq!(scan.by_ref().flat_map(|batch| batch_ids(&batch.unwrap())).collect::<Vec<_>>(), ids(0..2000));
    assert_eq!((scan.control().records_read(), scan.control().bytes_read()), (2000, file.size() - file.offset(0)));
}

#[test]
fn blocks_that_are_larger_than_a_task_are_read_once() {
    let (file, read) = (bulky("null", 12, 3 << 20), Arc::new(AtomicU64::new(0)));
    let (size, counted) = (file.size(), read.clone());
    let shelf = Shelf::new([file]).on_read(move |_, bytes| {
        counted.fetch_add(bytes.end - bytes.start, Relaxed);
        Ok(usize::MAX)
    });
    assert_eq!(by_scan(&shelf.source(&[("threads", "4")])).unwrap().ids, ids(0..12));
    // Tasks that began before the first block's size was known search it too. Searching each would read all twice.
    assert!(read.load(Relaxed) < size / 4 * 7, "{read:?} of {size}");
}

#[test]
fn thousands_of_small_files_come_in_order() {
    let shelf = Shelf::new((0..3000).map(|index| numbered_from(index * 2, "null", &[2])));
    assert_eq!(by_scan(&shelf.source(&[("threads", "4")])).unwrap().ids, ids(0..6000));
}

#[test]
fn a_later_piece_that_finishes_first_waits_its_turn() {
    let (tell, told) = channel();
    let told = Mutex::new(Some(told));
    // With the first thread held in file 0, the second is done with file 1 when it starts on file 2.
    let shelf = Shelf::new((0..4).map(|id| numbered_from(id, "null", &[1]))).on_read(move |file, _| {
        match file {
            0 => told.lock().unwrap().take().into_iter().for_each(|told| told.recv().unwrap()),
            2 => _ = tell.send(()),
            _ => {}
        }
        Ok(usize::MAX)
    });
    assert_eq!(by_json(&shelf.source(&[("threads", "2")])).unwrap().ids, ids(0..4));
}

#[test]
fn one_thread_means_the_callers() {
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let seen = threads.clone();
    let shelf = Shelf::new(vec![numbered("null", &[5; 40]); 2]).on_read(move |_, _| {
        seen.lock().unwrap().insert(thread::current().id());
        Ok(usize::MAX)
    });
    by_scan(&shelf.source(&[("threads", "1"), SMALL_PIECES[1]])).unwrap();
    by_records(&shelf.source(&SMALL_PIECES)).unwrap();
    assert_eq!(*threads.lock().unwrap(), HashSet::from([thread::current().id()]));
}

#[test]
fn an_error_comes_after_all_records_before_it_and_ends_the_scan() {
    let sound = numbered("null", &[3; 60]);
    for block in (0..60).step_by(7) {
        let source = sound.clone().with_wrong_marker(block).with_wrong_marker(59).source(&SMALL_PIECES);
        let (found, error) = until_error(&source);
        assert_eq!(
            (found, error.kind(), error.offset()),
            (ids(0..block as i64 * 3), Damaged, Some(sound.offset(block)))
        );
    }
    let files = (0..50).map(|id| numbered_from(id, "null", &[1]));
    let shelf = Shelf::new(files.enumerate().map(|(index, file)| if index >= 30 { file.flipped(0) } else { file }));
    let (found, error) = until_error(&shelf.source(&SMALL_PIECES));
    assert_eq!((found, error.kind(), error.path()), (ids(0..30), NotAvro, Some("30")));
}

#[test]
fn imitations_cost_a_whole_scan_no_records_and_add_none() {
    // A thread that starts at one of these decodes a record, and then fails on what follows.
    let data = [imitation(), vec![1; 150]].concat().repeat(3);
    let file = (0..40).fold(Container::new(SCHEMA, "null"), |file, id| file.block(1, row(id, &data)));
    for on_damage in ["fail", "skip"] {
        let source =
            file.source(&[SMALL_PIECES[0], SMALL_PIECES[1], ("on_damage", on_damage), ("position_columns", "true")]);
        for found in [by_scan(&source).unwrap(), by_json(&source).unwrap()] {
            assert_eq!((found.ids, found.gaps), (ids(0..40), vec![]));
        }
    }
}

#[test]
fn any_range_on_any_number_of_threads_ends_with_its_own_records() {
    let mut rng = Rng::with_seed(11);
    let metadata = Container::with_metadata(SCHEMA, "null", &[("long", &[0; 500])]);
    let file = (0..60).fold(metadata, |file, id| file.block(1, row(id, vec![0; 1 << rng.u32(..11)])));
    for _ in 0..300 {
        let (threads, bytes) = (rng.u32(2..9).to_string(), rng.u32(30..2000).to_string());
        let start = rng.u64(..file.size());
        let range = start..rng.u64(start..file.size() + 100);
        let source = file.source(&[("threads", &threads), ("batch_bytes", &bytes)]).with_range(range.clone()).unwrap();
        assert_eq!(by_scan(&source).unwrap().ids, file.owned_by(range.clone()), "{range:?}");
        source.scan().unwrap().take(rng.usize(..4)).for_each(drop);
    }
}

#[test]
fn threads_hold_little_ahead_of_the_caller_and_end_with_the_scan() {
    let (file, furthest) = (bulky("null", 1000, 10_000), Arc::new(AtomicU64::new(0)));
    let (size, seen) = (file.size(), furthest.clone());
    let shelf = Shelf::new([file]).on_read(move |_, read| {
        seen.fetch_max(read.end, Relaxed);
        Ok(usize::MAX)
    });
    let mut scan = shelf.source(&[("threads", "2"), ("batch_bytes", "64KiB")]).scan().unwrap();
    drop(shelf);
    while scan.control().bytes_read() < size / 2 {
        scan.next().unwrap().unwrap();
        assert!(furthest.load(Relaxed) < scan.control().bytes_read() + (2 << 20));
    }
    drop(scan);
    assert_eq!(Arc::strong_count(&furthest), 1);
}

#[test]
fn a_cancelled_scan_fails_once_and_ends() {
    for threads in ["1", "4"] {
        let mut scan = numbered("null", &[3; 60]).source(&[("threads", threads), SMALL_PIECES[1]]).scan().unwrap();
        scan.next().unwrap().unwrap();
        scan.control().cancel();
        refused(scan.next().unwrap(), Cancelled, "cancelled");
        assert!(scan.next().is_none());
    }
}

#[test]
fn a_panic_on_a_thread_becomes_the_scans_error() {
    let shelf = Shelf::new(vec![numbered("null", &[1]); 9]);
    let shelf = shelf.on_read(|file, _| if file == 5 { panic!("broken storage") } else { Ok(usize::MAX) });
    refused(by_scan(&shelf.source(&SMALL_PIECES)), Internal, "broken storage");
}

#[test]
fn rows_without_columns_are_counted_whatever_each_files_schema() {
    let other = r#"{"type":"record","name":"Other","fields":[{"name":"id","type":"string"}]}"#;
    let files = [
        numbered("null", &[3]),
        Container::new(other, "null").block(1, sized("a")),
        Container::new(r#"["null","long"]"#, "null").block(2, [long(0), long(1), long(5)].concat()),
    ];
    for first in 0..files.len() {
        let source = Shelf::new(files.iter().cycle().skip(first).take(3).cloned()).source(&[("columns", "")]);
        let batches: Vec<_> = source.scan().unwrap().map(Result::unwrap).collect();
        assert!(batches.iter().all(|batch| batch.schema() == source.arrow_schema().unwrap()));
        assert_eq!(batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), 6);
    }
}
