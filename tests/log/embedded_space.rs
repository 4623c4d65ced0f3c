//! The embedded log when room runs out, and how it gives room back.

use std::fs;
use std::process::Command;

use crate::bench::*;
use crate::embedded_file::lines;

const OWN_MOUNTS: [&str; 3] = ["unshare", "--map-root-user", "--mount"];
const SMALL_DISK: &str = "mkdir disk && mount -t tmpfs -o size=6m none disk && cd disk";
const SIZE_LIMIT: &str = "trap '' XFSZ; ulimit -f 8000";

/// Runs `script` in the bench's folder, with the command as `$0`, a topic's name as `$1` and a subscription's as `$2`.
fn shell(bench: &Bench, wrapper: &[&str], script: &str) -> Run {
    fs::write(bench.path("input"), lines("k", 8_000, 1_000)).unwrap();
    let script = format!("set -e; home=$PWD; {script}");
    let words =
        [wrapper, &["sh", "-c", &script, env!("CARGO_BIN_EXE_rangeio"), &bench.topic, &bench.subscription]].concat();
    Run::of(Command::new(words[0]).args(&words[1..]).current_dir(bench.path("")), b"")
}

fn can_mount() -> bool {
    let status = Command::new(OWN_MOUNTS[0]).args(&OWN_MOUNTS[1..]).arg("true").status();
    let can = status.is_ok_and(|status| status.success());
    if !can {
        eprintln!("not run: this system lets a test mount no small disk");
    }
    can
}

/// Writes until that fails, runs `then`, reads and trims most of it, and writes again.
fn fill_and_trim(wrapper: &[&str], setup: &str, then: &str) {
    let bench = Bench::embedded();
    let script = format!(
        r#"{setup}
        "$0" log create "$1" --partitions 1 --subscription "$2"
        "$0" log write "$1" --buffer-bytes 200KB < "$home/input" && exit 9
        {then}
        "$0" log status "$2" > /dev/null
        "$0" log read "$2" --commit --limit 2000 --deduplicate --id-source data > /dev/null
        "$0" log trim "$1" --read-by "$2" > /dev/null
        head -n 1000 "$home/input" | "$0" log write "$1" --buffer-bytes 200KB > /dev/null
        cp rangeio.db "$home/copy"; mv "$home/copy" "$home/rangeio.db""#
    );
    let run = shell(&bench, wrapper, &script).ends(0, "rangeio.db: the disk is full");
    let failure = run.messages().lines().find(|line| line.contains("is full")).unwrap().to_owned();
    let acknowledged = failure.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(numbers(&bench.read(&[])).into_iter().eq((2_000..acknowledged).chain(0..1_000)));
}

#[test]
fn at_a_file_size_limit_nothing_is_lost_and_a_trim_makes_room() {
    fill_and_trim(&[], SIZE_LIMIT, "");
}

#[test]
fn on_a_full_disk_nothing_is_lost_and_a_trim_makes_room() {
    if can_mount() {
        fill_and_trim(&OWN_MOUNTS, SMALL_DISK, "cat /dev/zero > filler 2> /dev/null || true");
    }
}

#[test]
fn a_log_of_the_first_format_is_used_as_it_is_until_there_is_room_to_migrate_it() {
    let (bench, stored) = (Bench::embedded(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/stored/0.1.0"));
    let script = format!(
        r#"{SMALL_DISK}; cp "{stored}/log.db" rangeio.db
        head -c 300000 /dev/zero > room; cat /dev/zero > filler 2> /dev/null || rm room
        version() {{ od -An -tu1 -j63 -N1 rangeio.db; }}
        "$0" log trim orders --read-by billing > /dev/null; version
        rm filler; "$0" log read billing | wc -l; version"#
    );
    if can_mount() {
        assert_eq!(shell(&bench, &OWN_MOUNTS, &script).ok(), [1, 2, 2]);
    }
}

#[test]
fn an_export_that_cannot_write_commits_nothing() {
    let bench = Bench::embedded();
    bench.create(1).pipe(lines("k", 3_000, 1_000), "write TOPIC").ok();
    shell(&bench, &[], r#"trap '' XFSZ; ulimit -f 1000; exec "$0" log export "$2" out --codec null"#)
        .ends(1, "File too large");
    assert_eq!((bench.cursors(), fs::read_dir(bench.path("out")).unwrap().count()), (vec![0], 0));
}

#[test]
fn a_trim_shrinks_the_file_beside_a_reader() {
    let bench = Bench::embedded();
    bench.create(1).pipe(lines("k", 8_000, 1_000), "write TOPIC").ok();
    let (reader, size) = (bench.subscriber(&[("from", "7000")]), || fs::metadata(&bench.address).unwrap().len());
    let before = size();
    bench.trim(at(0, 7_000));
    assert!(size() < before / 4, "{} of {before}", size());
    assert!(numbers(&rest_of(&reader)).into_iter().eq(7_000..8_000));
}
