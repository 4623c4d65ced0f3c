//! The fraction consumed and the split points, number for number as in Beam.

use rangeio_avro::{Control, Source, UNBOUNDED};

use crate::files::{beam_vector, numbered};
use crate::read::{take, take_batches};
use crate::shelf::Shelf;

/// The fraction in ten-thousandths, and the split points consumed and remaining.
type Step = (Option<u32>, Option<u64>, Option<u64>);

fn step(control: &Control) -> Step {
    let progress = control.progress();
    let fraction = progress.fraction_consumed.map(|fraction| (fraction * 1e4).round() as u32);
    (fraction, progress.split_points_consumed, progress.split_points_remaining)
}

/// Before the first record, after each, and at the end.
fn steps(source: &Source) -> Vec<Step> {
    let mut reader = source.reader().unwrap();
    let mut steps = vec![step(reader.control())];
    while reader.next_record().unwrap().is_some() {
        steps.push(step(reader.control()));
    }
    steps.push(step(reader.control()));
    steps
}

#[test]
fn progress_matches_beams_vector() {
    let expected = [
        (Some(0), Some(0), None),
        (Some(6826), Some(0), None),
        (Some(7485), Some(0), None),
        (Some(8144), Some(1), None),
        (Some(8802), Some(1), None),
        (Some(10_000), Some(2), Some(1)),
        (Some(10_000), Some(3), Some(0)),
    ];
    assert_eq!(steps(&beam_vector().source(&[])), expected);
    assert_eq!(steps(&beam_vector().source(&[("batch_rows", "1")])), expected);
}

#[test]
fn a_range_without_blocks_is_done_at_once() {
    let expected = [(Some(0), Some(0), None), (Some(10_000), Some(0), Some(0))];
    assert_eq!(steps(&numbered("null", &[]).source(&[])), expected);
    for range in [0..103, 104..125, 130..130, 167..200] {
        assert_eq!(steps(&beam_vector().source(&[]).with_range(range).unwrap()), expected);
    }
}

#[test]
fn progress_counts_from_the_ranges_start_and_jumps_after_a_split() {
    let mut reader = beam_vector().source(&[]).with_range(110..167).unwrap().reader().unwrap();
    take(&mut reader, 1).unwrap();
    assert_eq!(step(reader.control()), (Some(4561), Some(0), None));
    reader.control().split_at_offset(140).unwrap().unwrap();
    assert_eq!(step(reader.control()), (Some(8667), Some(0), Some(1)));
}

#[test]
fn an_unbounded_range_has_no_fraction_while_it_is_read() {
    let steps = steps(&beam_vector().source(&[]).with_range(0..UNBOUNDED).unwrap());
    let fractions: Vec<_> = steps.iter().map(|step| step.0).collect();
    assert_eq!(fractions, [Some(0), None, None, None, None, None, Some(10_000)]);
}

#[test]
fn the_last_block_is_known_whatever_its_count_takes() {
    assert_eq!(steps(&numbered("null", &[100]).source(&[]))[1].2, Some(1));
}

#[test]
fn empty_blocks_are_not_split_points() {
    let consumed: Vec<_> = steps(&numbered("null", &[0, 1, 0, 1, 0]).source(&[])).iter().map(|step| step.1).collect();
    assert_eq!(consumed, [0, 0, 1, 2].map(Some));
}

#[test]
fn a_caller_says_how_far_into_a_block_it_is() {
    let mut reader = beam_vector().source(&[("batch_rows", "2")]).reader().unwrap();
    take_batches(&mut reader, 2).unwrap();
    assert_eq!(step(reader.control()).0, Some(8802));
    assert_eq!(step(&reader.control().with_records_taken(3)).0, Some(8144));
}

#[test]
fn several_files_share_the_fraction_and_count_no_split_points() {
    let steps = steps(&Shelf::new([beam_vector(), beam_vector()]).source(&[]));
    assert_eq!([0, 1, 5, 6, 11].map(|index| steps[index].0), [0, 3413, 5000, 8413, 10_000].map(Some));
    assert!(steps.iter().all(|step| (step.1, step.2) == (None, None)));
}

#[test]
fn no_files_make_no_progress() {
    assert_eq!(steps(&Shelf::new([]).source(&[])), [(Some(0), None, None); 2]);
}
