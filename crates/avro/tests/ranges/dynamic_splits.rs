//! Splitting a range while it is read.

use std::sync::mpsc::channel;
use std::sync::{Barrier, Mutex};
use std::thread;

use fastrand::Rng;
use rangeio_avro::ErrorKind::{Cancelled, InvalidArgument};
use rangeio_avro::{Control, Reader, Source, UNBOUNDED};

use crate::files::{beam_vector, bulky, ids, numbered};
use crate::read::{all, refused, take, take_batches};
use crate::shelf::Shelf;
use crate::support::{Container, long};

/// Splits after `read` records and checks that nothing is lost. Returns the residual's records.
fn split_after(source: &Source, whole: &[i64], read: usize, fraction: f64) -> Option<Vec<i64>> {
    let mut reader = source.reader().unwrap();
    let mut kept = take(&mut reader, read).unwrap();
    let before = reader.control().source();
    let rest = reader.control().split_at_fraction(fraction).unwrap();
    let primary = reader.control().source();
    kept.extend(take(&mut reader, usize::MAX).unwrap());
    let Some(rest) = rest else {
        assert_eq!((primary.range(), &kept[..]), (before.range(), whole));
        return None;
    };
    assert_eq!(primary.range().unwrap().end, rest.range().unwrap().start);
    assert_eq!(before.range().unwrap().end, rest.range().unwrap().end);
    assert_eq!(all(&primary), kept);
    let rest = all(&rest);
    assert_eq!([&kept[..], &rest].concat(), whole, "{read} records, at {fraction}");
    Some(rest)
}

fn started(source: &Source) -> Reader {
    let mut reader = source.reader().unwrap();
    take(&mut reader, 1).unwrap();
    reader
}

#[test]
fn fractions_match_beams_vector() {
    let source = beam_vector().source(&[]);
    let reader = started(&source);
    let rests = [0.5, 0.9, 0.9].map(|f| reader.control().split_at_fraction(f).unwrap().unwrap().range().unwrap());
    assert_eq!(rests, [135..167, 131..135, 128..131]);
    assert_eq!(reader.control().source().range(), Some(0..128));
    assert_eq!(all(&source), ids(100..105));
}

#[test]
fn beams_table_of_accepted_and_refused_splits_holds() {
    let schema = r#"{"type":"record","name":"R","fields":[{"name":"id","type":"long"},
        {"name":"pad","type":{"type":"fixed","name":"F","size":14}}]}"#;
    let file = (1..=10).fold(Container::new(schema, "null"), |file, block| {
        let records = (block * 100..block * 100 + 100).flat_map(|id| [long(id), vec![0; 14]].concat());
        file.block(100, records.collect::<Vec<_>>())
    });
    let (source, whole) = (file.source(&[]), ids(100..1100));
    for (read, fraction) in [(0, 0.0), (0, 0.7), (101, 0.1), (333, 0.3), (1000, 0.9), (1000, 1.0)] {
        assert_eq!(split_after(&source, &whole, read, fraction), None, "{read}, {fraction}");
    }
    for (read, fraction, given_up) in [(1, 0.7, 300), (10, 0.7, 300), (100, 0.1, 900), (1000, 0.999, 0)] {
        assert_eq!(split_after(&source, &whole, read, fraction).unwrap().len(), given_up, "{read}, {fraction}");
    }
}

#[test]
fn a_split_at_every_record_and_fraction_loses_nothing() {
    let file = numbered("null", &[5; 4]);
    let (source, span) = (file.source(&[]), file.size() - file.offset(0));
    for read in 0..=21 {
        // A fraction for each byte, since those in between cut at the same places.
        for byte in 0..span {
            let rest = split_after(&source, &ids(0..20), read, (byte as f64 + 0.5) / span as f64);
            let cut = file.offset(0) + byte;
            let is_accepted = (1..=20).contains(&read) && cut > file.offset((read - 1) / 5);
            assert_eq!(rest, is_accepted.then(|| file.owned_by(cut..file.size())), "{read} records, at {cut}");
        }
    }
}

#[test]
fn a_position_outside_the_range_is_an_error_even_before_the_start() {
    let source = beam_vector().source(&[]).with_range(50..167).unwrap();
    for reader in [source.reader().unwrap(), started(&source)] {
        for fraction in [-1.0, 1.1, f64::NAN, f64::INFINITY] {
            refused(reader.control().split_at_fraction(fraction), InvalidArgument, "outside the range");
            refused(reader.control().split_remainder(fraction), InvalidArgument, "from 0 to 1");
        }
        refused(reader.control().split_at_offset(168), InvalidArgument, "outside the range");
        assert_eq!(reader.control().source().range(), Some(50..167));
    }
    // Inside the range, but before the first block.
    assert!(started(&source).control().split_at_fraction(-0.5).unwrap().is_none());
}

#[test]
fn an_unbounded_range_splits_only_at_an_offset() {
    let reader = started(&beam_vector().source(&[]).with_range(0..UNBOUNDED).unwrap());
    assert!(reader.control().split_at_fraction(0.5).unwrap().is_none());
    assert!(reader.control().split_remainder(0.5).unwrap().is_none());
    assert_eq!(all(&reader.control().split_at_offset(125).unwrap().unwrap()), ids(102..105));
}

#[test]
fn a_fraction_of_the_remainder_is_converted_as_beam_does() {
    // 114 of 167 bytes are consumed, so the fraction is 0.8413, of the 64 bytes from 103 on.
    let reader = started(&beam_vector().source(&[]));
    assert_eq!(reader.control().split_remainder(0.5).unwrap().unwrap().range(), Some(156..167));
}

#[test]
fn a_reader_of_several_files_refuses_splits() {
    let reader = started(&Shelf::new([numbered("null", &[1; 9]), numbered("null", &[1])]).source(&[]));
    assert!(reader.control().split_at_fraction(0.5).unwrap().is_none());
}

#[test]
fn splits_raced_against_a_reading_thread_lose_nothing() {
    let mut rng = Rng::with_seed(4);
    let file = numbered("deflate", &[3, 0, 5, 1].repeat(8));
    let source = file.source(&[("batch_rows", "4")]);
    for round in 0..300 {
        let read = if round % 2 == 0 { take } else { take_batches };
        let mut reader = source.reader().unwrap();
        let (control, start) = (reader.control().clone(), Barrier::new(2));
        let mut found = read(&mut reader, rng.usize(..8)).unwrap();
        let mut rests = Vec::new();
        thread::scope(|scope| {
            let reading = scope.spawn(|| {
                start.wait();
                read(&mut reader, usize::MAX).unwrap()
            });
            start.wait();
            while !reading.is_finished() {
                rests.extend(control.split_remainder(0.5 + rng.f64() / 2.0).unwrap());
                thread::yield_now();
            }
            found.extend(reading.join().unwrap());
        });
        assert_eq!(found, file.owned_by(control.source().range().unwrap()));
        found.extend(rests.iter().rev().flat_map(all));
        assert_eq!(found, ids(0..file.records()));
    }
}

/// Calls `act` while the reader's thread is inside a read of block 20, with earlier ones decoded and unclaimed.
fn during_a_read(file: &Container, act: impl FnOnce(&Control)) -> rangeio_avro::Result<Vec<i64>> {
    let ((arrive, arrived), (release, released)) = (channel(), channel::<()>());
    let (gate, held_at) = (Mutex::new(Some((arrive, released))), file.offset(20));
    let shelf = Shelf::new([file.clone()]).on_read(move |_, read| {
        if let Some((arrive, released)) = gate.lock().unwrap().take_if(|_| read.contains(&held_at)) {
            arrive.send(()).unwrap();
            _ = released.recv();
        }
        Ok(usize::MAX)
    });
    let mut reader = shelf.source(&[("batch_rows", "16")]).reader().unwrap();
    let (control, first) = (reader.control().clone(), take_batches(&mut reader, 1).unwrap());
    let reading = thread::spawn(move || take_batches(&mut reader, usize::MAX));
    arrived.recv().unwrap();
    act(&control);
    drop(release);
    Ok([first, reading.join().unwrap()?].concat())
}

#[test]
fn a_split_during_a_read_does_not_wait_and_trims_the_batch_in_the_making() {
    let sound = bulky("null", 40, 100_000);
    for file in [sound.clone(), sound.with_wrong_marker(21)] {
        for kept in [16, 18] {
            let found = during_a_read(&file, |control| {
                assert_eq!(control.progress().split_points_consumed, Some(15));
                assert_eq!(control.checkpoint().unwrap().range().unwrap().start, file.offset(16));
                assert!(control.split_at_offset(file.offset(kept)).unwrap().is_some());
            });
            assert_eq!(found.unwrap(), ids(0..kept as i64));
        }
    }
}

#[test]
fn cancelling_fails_the_running_read() {
    refused(during_a_read(&bulky("null", 40, 100_000), Control::cancel), Cancelled, "cancelled");
}

#[test]
fn a_cancelled_reader_stays_so_and_its_checkpoint_goes_on() {
    for on_damage in ["fail", "skip"] {
        for read in 0..6 {
            let mut reader = numbered("null", &[3, 3]).source(&[("on_damage", on_damage)]).reader().unwrap();
            take(&mut reader, read).unwrap();
            reader.control().cancel();
            refused(take(&mut reader, 1), Cancelled, "cancelled");
            refused(take(&mut reader, 1), Cancelled, "cancelled");
            assert_eq!(all(&reader.control().checkpoint().unwrap()), ids(read as i64..6));
        }
    }
}
