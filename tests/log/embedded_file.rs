//! What is particular to the embedded log: sharing its file, and the things that can happen to a file.

use std::fs;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::log::{Log, Message, SeekTarget};
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::bench::*;

fn sql(bench: &Bench, statements: &str) -> Connection {
    let connection = Connection::open(&bench.address).unwrap();
    connection.execute_batch(statements).unwrap();
    connection
}

fn lines(key: &str, count: u64, padding: usize) -> String {
    let padding = "x".repeat(padding);
    (0..count)
        .map(|number| format!(r#"{{"key":"{key}","data":"{number}","attributes":{{"p":"{padding}"}}}}"#) + "\n")
        .collect()
}

#[test]
fn two_processes_write_while_a_third_reads() {
    let bench = Bench::embedded();
    let reader = bench.create(1).command("read SUBSCRIPTION --follow --deduplicate --limit 20000").spawn().unwrap();
    let mut writers = ["a", "b"].map(|_| bench.command("write TOPIC --add-uuids --batch-messages 50").spawn().unwrap());
    let read = std::thread::scope(|scope| {
        let read = scope.spawn(|| Run(reader.wait_with_output().unwrap()).ok());
        let inputs = ["a", "b"].map(|key| lines(key, 10_000, 0));
        for (first, second) in inputs[0].as_bytes().chunks(4_000).zip(inputs[1].as_bytes().chunks(4_000)) {
            writers[0].stdin.as_ref().unwrap().write_all(first).unwrap();
            writers[1].stdin.as_ref().unwrap().write_all(second).unwrap();
        }
        writers.iter_mut().for_each(|writer| drop(writer.stdin.take()));
        for writer in writers {
            assert_eq!(Run(writer.wait_with_output().unwrap()).ok()[0]["messages"], 10_000);
        }
        read.join().unwrap()
    });
    for key in ["a", "b"] {
        let own = read
            .iter()
            .filter(|line| line["key"] == key)
            .map(|line| line["data"].as_str().unwrap().parse::<u64>().unwrap());
        assert!(own.eq(0..10_000));
    }
    assert!(read.chunk_by(|one, next| one["key"] == next["key"]).count() > 2, "the writers did not overlap");
}

#[test]
fn several_processes_may_create_it_at_once() {
    let bench = Bench::embedded();
    let creators =
        [(); 6].map(|()| bench.command("create TOPIC --partitions 2 --subscription SUBSCRIPTION").spawn().unwrap());
    for creator in creators {
        Run(creator.wait_with_output().unwrap()).ok();
    }
    assert_eq!(bench.heads(), [0, 0]);
}

#[test]
fn a_partition_has_one_reader_until_that_ends_or_is_killed() {
    let bench = Bench::embedded();
    bench.create(2).publish(numbered(0..2));
    let second = || bench.log.subscriber(&bench.subscription, &options(&[]));
    let first = bench.subscriber(&[("partitions", "1")]);
    assert!(refused(second(), Busy, "another reader has partition 1 of subscription").is_retryable());
    bench.run("read SUBSCRIPTION").ends(1, "another reader has partition 1");
    std::os::unix::fs::symlink(&bench.address, bench.path("link.db")).unwrap();
    let linked = Log::open(bench.path("link.db").to_str().unwrap(), &options(&[])).unwrap();
    refused(linked.subscriber(&bench.subscription, &options(&[])), Busy, "another reader");
    assert_eq!(bench.read(&[("partitions", "0")]).len(), 1);
    drop(first);

    let mut other = bench.command("read SUBSCRIPTION --follow").spawn().unwrap();
    eventually("the other reader", || bench.cursors() == [1, 1]);
    refused(second(), Busy, "another reader");
    other.kill().unwrap();
    other.wait().unwrap();
    second().unwrap();
}

/// Runs `script` in the bench's folder, with the command as `$0`, a topic's name as `$1` and a subscription's as `$2`.
fn shell(bench: &Bench, wrapper: &[&str], script: &str) -> Run {
    let words =
        [wrapper, &["sh", "-c", script, env!("CARGO_BIN_EXE_rangeio"), &bench.topic, &bench.subscription]].concat();
    Run::of(Command::new(words[0]).args(&words[1..]).current_dir(bench.path("")), lines("k", 8_000, 1_000).as_bytes())
}

/// The log must hold exactly what the failed command said was acknowledged, and take more.
fn check_after_full_disk(bench: &Bench, failed: &Run) {
    let acknowledged: u64 = failed.messages().trim().rsplit(' ').next().unwrap().parse().unwrap();
    assert!((1..8_000).contains(&acknowledged));
    bench.publish(numbered(acknowledged..acknowledged + 1));
    assert!(numbers(&bench.read(&[])).into_iter().eq(0..=acknowledged));
}

#[test]
fn a_file_size_limit_is_reported_and_loses_nothing() {
    let bench = Bench::embedded();
    let script = r#"trap '' XFSZ; ulimit -f 4000; exec "$0" log write "$1" --buffer-bytes 200KB"#;
    check_after_full_disk(&bench, &shell(bench.create(1), &[], script).ends(1, "is the disk full"));
}

#[test]
fn a_full_disk_is_reported_and_loses_nothing() {
    let (bench, own_mounts) = (Bench::embedded(), ["unshare", "--map-root-user", "--mount"]);
    if !Command::new(own_mounts[0]).args(&own_mounts[1..]).arg("true").status().is_ok_and(|status| status.success()) {
        return eprintln!("not run: this system lets a test mount no small disk");
    }
    let script = r#"mkdir disk && mount -t tmpfs -o size=3m none disk && cd disk &&
        "$0" log create "$1" --partitions 1 --subscription "$2" && "$0" log write "$1" --buffer-bytes 200KB
        status=$?; cp rangeio.db* ..; exit $status"#;
    check_after_full_disk(&bench, &shell(&bench, &own_mounts, script).ends(1, "rangeio.db: the disk is full"));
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
fn a_newer_format_is_refused_untouched() {
    for keeps_journal in [false, true] {
        let bench = Bench::embedded();
        bench.create(1).publish(numbered(0..3));
        sql(&bench, "PRAGMA user_version = 2")
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keeps_journal)
            .unwrap();
        let contents = || ["rangeio.db", "rangeio.db-wal"].map(|name| fs::read(bench.path(name)).ok());
        let before = contents();
        assert_eq!(before[1].is_some(), keeps_journal);
        refused(bench.log.create_topic("new", 1), Unsupported, "format version 2, and this rangeio knows only 1");
        for line in ["write TOPIC", "read SUBSCRIPTION --deduplicate", "status SUBSCRIPTION"] {
            bench.run(line).ends(1, "format version 2");
        }
        assert!(contents() == before);
    }
}

#[test]
fn publishers_and_subscribers_stop_when_the_file_is_migrated_under_them() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..3));
    let (publisher, subscriber) = (bench.publisher(&[]), bench.subscriber(&[]));
    sql(&bench, "PRAGMA user_version = 2");
    refused(subscriber.next(PATIENCE), Unsupported, "format version 2");
    publisher.publish(&Message::new("")).unwrap();
    refused(publisher.flush(), Unsupported, "format version 2");
}

#[test]
fn other_files_are_refused_untouched_and_a_missing_one_is_not_created() {
    let bench = Bench::embedded();
    bench.run("write TOPIC").ends(1, "rangeio.db: there is no log here; create a topic first");
    assert!(!bench.path("rangeio.db").exists());
    sql(&bench, "CREATE TABLE customers (name)");
    for (contents, words) in
        [(fs::read(&bench.address).unwrap(), "SQLite database is not"), (b"text ".repeat(200), "file is not")]
    {
        fs::write(&bench.address, &contents).unwrap();
        refused(bench.log.create_topic("t", 1), InvalidArgument, words);
        assert!(fs::read(&bench.address).unwrap() == contents);
    }
}

#[test]
fn a_file_that_stays_locked_is_an_error_within_the_timeout() {
    let bench = Bench::embedded();
    let holder = sql(bench.create(1), "BEGIN IMMEDIATE");
    bench.pipe("{}", "write TOPIC --request-timeout 0.1").ends(1, "another program has kept the file locked");
    let publisher = bench.publisher(&[]);
    publisher.publish(&Message::new("patient")).unwrap();
    std::thread::sleep(Duration::from_millis(100));
    drop(holder);
    publisher.flush().unwrap();
    assert_eq!(texts(&bench.read(&[])), ["patient"]);
}

#[test]
fn damage_is_an_error_that_a_seek_gets_past() {
    let cases = [
        (
            "UPDATE chunks SET body = zeroblob(length(body)) WHERE first = 2",
            "checksum does not match; the next chunk is at offset 4",
        ),
        ("DELETE FROM chunks WHERE first = 2", "messages are missing; the next is at offset 4"),
        ("UPDATE chunks SET next = 3 WHERE first = 2", "more messages than offsets"),
    ];
    for (damage, words) in cases {
        let bench = Bench::embedded();
        let publisher = bench.create(1).publisher(&[("batch_delay", "900")]);
        for first in [0, 2, 4] {
            publisher.publish_all(&numbered(first..first + 2).collect::<Vec<_>>()).unwrap();
            publisher.flush().unwrap();
        }
        sql(&bench, damage);
        let subscriber = bench.subscriber(&[]);
        let (before, ending) = until_stopped(&subscriber);
        refused(ending, Damaged, words);
        subscriber.seek(None, SeekTarget::Offset(4)).unwrap();
        assert_eq!((numbers(&before), numbers(&rest_of(&subscriber))), (vec![0, 1], vec![4, 5]));
    }
}

#[test]
fn a_subscription_keeps_its_topic() {
    let bench = Bench::embedded();
    bench.create(1).log.create_topic("other", 1).unwrap();
    refused(bench.log.create_subscription(&bench.subscription, "other"), InvalidArgument, "belongs to topic topic-");
}

#[test]
fn trimmed_space_is_used_again() {
    let bench = Bench::embedded();
    bench.create(1);
    let sizes = [(); 4].map(|()| {
        bench.pipe(lines("k", 2_000, 1_000), "write TOPIC").ok();
        bench.run("read SUBSCRIPTION").ok();
        bench.run("trim TOPIC --read-by SUBSCRIPTION").ok();
        fs::metadata(&bench.address).unwrap().len()
    });
    assert!(sizes[3] < sizes[0] * 3 / 2, "{sizes:?}");
}
