//! The embedded log's files are deleted, renamed or overwritten.

use std::fs;

use rangeio::ErrorKind::Changed;
use rangeio::log::{Message, Publisher};

use crate::bench::*;
use crate::embedded_file::sql;

fn write(publisher: &Publisher, number: u64) -> rangeio::Result<()> {
    publisher.publish(&Message::new(number.to_string())).and(publisher.flush())
}

/// A log with the messages 0 to 3, and `backup` with 0 and 1.
fn with_backup() -> Bench {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..2));
    fs::copy(&bench.address, bench.path("backup")).unwrap();
    bench.publish(numbered(2..4));
    bench
}

#[test]
fn nothing_is_acknowledged_or_read_afterwards() {
    type Mishap = fn(&Bench) -> std::io::Result<()>;
    let mishaps: [(Mishap, Option<u64>); 7] = [
        (|bench| fs::remove_file(&bench.address), None),
        (|bench| fs::remove_file(bench.path("rangeio.db-wal")), Some(5)),
        (|bench| fs::remove_file(bench.path("rangeio.db-shm")), Some(5)),
        (
            |bench| ["wal", "shm"].iter().try_for_each(|end| fs::remove_file(format!("{}-{end}", bench.address))),
            Some(5),
        ),
        (|bench| fs::rename(bench.path("backup"), &bench.address), Some(2)),
        (|bench| fs::copy(bench.path("backup"), &bench.address).map(drop), None),
        (|bench| fs::write(&bench.address, ""), None),
    ];
    for (number, (mishap, head_afterwards)) in mishaps.into_iter().enumerate() {
        eprintln!("mishap {number}");
        let bench = with_backup();
        let (publisher, follower) = (bench.publisher(&[]), bench.subscriber(&[("follow", "true")]));
        write(&publisher, 4).unwrap();
        at_least(5, &follower);
        mishap(&bench).unwrap();
        if fs::metadata(&bench.address).is_ok_and(|file| file.len() > 0) {
            bench.pipe("{}", "write TOPIC").ends(1, "replaced");
            refused(bench.log.trim(&bench.topic, &[at(0, 1)]), Changed, "replaced");
        }
        refused(write(&publisher, 5), Changed, "replaced");
        refused(follower.commit(), Changed, "replaced");
        refused(follower.next(PATIENCE), Changed, "replaced");
        drop((publisher, follower));
        if let Some(head) = head_afterwards {
            assert!(numbers(&bench.read(&[])).into_iter().eq(0..head));
        }
    }
}

#[test]
fn an_idle_follower_notices_a_backup_that_is_copied_over_the_file() {
    let bench = with_backup();
    let follower = bench.subscriber(&[("follow", "true")]);
    at_least(4, &follower);
    fs::copy(bench.path("backup"), &bench.address).unwrap();
    bench.pipe("{}\n".repeat(9), "write TOPIC").ends(1, "replaced");
    refused(follower.next(PATIENCE), Changed, "replaced");
    drop(follower);
    assert_eq!(numbers(&bench.read(&[])), [0, 1]);
}

#[test]
fn a_renamed_file_keeps_what_was_acknowledged() {
    let bench = with_backup();
    let publisher = bench.publisher(&[]);
    write(&publisher, 4).unwrap();
    fs::rename(&bench.address, bench.path("moved")).unwrap();
    refused(write(&publisher, 5), Changed, "rangeio.db was deleted, renamed or replaced");
    drop(publisher);
    let moved = open(bench.path("moved").to_str().unwrap(), &[]);
    assert_eq!(moved.status(&bench.subscription, None).unwrap()[0].head, 5);
}

#[test]
fn a_new_log_can_take_the_place_of_a_deleted_one_that_is_still_open() {
    let bench = with_backup();
    let publisher = bench.publisher(&[]);
    write(&publisher, 4).unwrap();
    fs::remove_file(&bench.address).unwrap();
    let successor = bench.create(1).publisher(&[]);
    write(&successor, 7).unwrap();
    refused(write(&publisher, 5), Changed, "replaced");
    drop(publisher);
    write(&successor, 8).unwrap();
    assert_eq!(numbers(&bench.read(&[])), [7, 8]);
}

#[test]
fn the_journal_of_a_crash_is_not_applied_to_a_backup() {
    let bench = with_backup();
    let publisher = bench.publisher(&[]);
    write(&publisher, 4).unwrap();
    let journal = fs::read(bench.path("rangeio.db-wal")).unwrap();
    drop(publisher);
    fs::write(bench.path("rangeio.db-wal"), journal).unwrap();
    fs::copy(bench.path("backup"), &bench.address).unwrap();
    bench.run("read SUBSCRIPTION").ends(1, "delete the -wal and -shm files");
    ["rangeio.db-wal", "rangeio.db-shm"].iter().for_each(|name| fs::remove_file(bench.path(name)).unwrap());
    assert_eq!(numbers(&bench.read(&[])), [0, 1]);
}

#[test]
fn a_copy_that_sqlite_makes_of_a_log_in_use_is_a_log() {
    let bench = with_backup();
    let publisher = bench.publisher(&[]);
    write(&publisher, 4).unwrap();
    sql(&bench, &format!("VACUUM INTO '{}'; PRAGMA wal_checkpoint(TRUNCATE)", bench.path("copy").display()));
    write(&publisher, 5).unwrap();
    drop(publisher);
    fs::rename(bench.path("copy"), &bench.address).unwrap();
    bench.publish(numbered(5..7));
    assert!(numbers(&bench.read(&[])).into_iter().eq(0..7));
}
