//! Cutting a source before it is read.

use std::ops::Range;

use fastrand::Rng;
use rangeio_avro::ErrorKind::InvalidArgument;
use rangeio_avro::{FileInfo, Source, UNBOUNDED};

use crate::files::{ids, numbered};
use crate::read::{all, refused};
use crate::support::options;

/// Files that do not exist, since planning must not open them.
fn listed(sizes: &[u64], pairs: &[(&str, &str)]) -> Source {
    let files = sizes.iter().enumerate().map(|(index, &size)| FileInfo::new(format!("absent-{index}"), size));
    Source::from_files(files.collect(), &options(pairs)).unwrap()
}

fn ranges(source: &Source, desired: u64) -> Vec<Range<u64>> {
    source.split(desired).unwrap().iter().map(|piece| piece.range().unwrap()).collect()
}

#[test]
fn cuts_match_beams_vectors() {
    let cut = |desired, minimum| ranges(&listed(&[1000], &[("min_bundle_size", minimum)]), desired);
    assert_eq!(cut(300, "0"), [0..300, 300..600, 600..900, 900..1000]);
    assert_eq!(cut(450, "0"), [0..450, 450..1000]);
    assert_eq!(cut(100, "300"), [0..300, 300..600, 600..1000]);
    assert_eq!(cut(u64::MAX, "0"), vec![0..1000]);
    assert_eq!(ranges(&listed(&[400_000], &[]), 1), [0..128_000, 128_000..256_000, 256_000..400_000]);
}

#[test]
fn files_are_split_in_order_and_never_combined() {
    let source = listed(&[10, 0, 250, 10], &[("min_bundle_size", "0")]);
    let pieces: Vec<String> = source.split(120).unwrap().iter().map(Source::to_string).collect();
    assert_eq!(pieces, ["absent-0 [0, 10)", "absent-2 [0, 120)", "absent-2 [120, 250)", "absent-3 [0, 10)"]);
    assert_eq!(source.estimated_size().unwrap(), 270);
}

#[test]
fn a_range_is_sized_and_split_up_to_the_files_end() {
    let source = listed(&[1000], &[("min_bundle_size", "0")]);
    for (range, size) in [(100..400, 300), (700..UNBOUNDED, 300), (2000..3000, 0), (5..5, 0)] {
        let part = source.with_range(range.clone()).unwrap();
        assert_eq!(part.estimated_size().unwrap(), size);
        let halves = [range.start..range.start + 150, range.start + 150..range.start + 300];
        assert_eq!(ranges(&part, 150), halves[..size as usize / 150]);
    }
    assert_eq!(source.range(), None);
}

#[test]
fn impossible_ranges_are_refused() {
    let source = listed(&[1000], &[]);
    refused(source.with_range(Range { start: 9, end: 8 }), InvalidArgument, "after its end");
    refused(source.with_range(10..20).unwrap().with_range(10..21), InvalidArgument, "not inside");
    refused(listed(&[1, 1], &[]).with_range(0..1), InvalidArgument, "one file");
}

#[test]
fn pieces_of_small_blocks_keep_every_record() {
    let mut rng = Rng::with_seed(3);
    let file = numbered("null", &(0..100).map(|_| rng.u64(1..20)).collect::<Vec<_>>());
    let source = file.source(&[("min_bundle_size", "100")]);
    for desired in [100, file.size() / 4, file.size()] {
        let pieces: Vec<Vec<i64>> = source.split(desired).unwrap().iter().map(all).collect();
        assert_eq!(pieces.concat(), ids(0..file.records()));
        let filled = pieces.iter().filter(|piece| !piece.is_empty()).count();
        assert!(if desired == file.size() { pieces.len() == 1 } else { filled > 2 });
    }
}
