//! What is particular to the embedded log: sharing its file, and the things that can happen to a file.

use std::fs;
use std::io::Write;
use std::os::fd::IntoRawFd;
use std::time::Duration;

use rangeio::ErrorKind::*;
use rangeio::log::{Log, Message};
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::bench::*;

pub fn sql(bench: &Bench, statements: &str) -> Connection {
    let connection = Connection::open(&bench.address).unwrap();
    connection.execute_batch(statements).unwrap();
    connection
}

pub fn lines(key: &str, count: u64, padding: usize) -> String {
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

    let mut other = bench.command("read SUBSCRIPTION --commit --follow").spawn().unwrap();
    eventually("the other reader", || bench.cursors() == [1, 1]);
    refused(second(), Busy, "another reader");
    other.kill().unwrap();
    other.wait().unwrap();
    second().unwrap();
}

#[test]
fn a_newer_format_is_refused_untouched() {
    for keeps_journal in [false, true] {
        let bench = Bench::embedded();
        bench.create(1).publish(numbered(0..3));
        sql(&bench, "PRAGMA user_version = 3")
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keeps_journal)
            .unwrap();
        let contents = || ["rangeio.db", "rangeio.db-wal"].map(|name| fs::read(bench.path(name)).ok());
        let before = contents();
        assert_eq!(before[1].is_some(), keeps_journal);
        refused(bench.log.create_topic("new", 1), Unsupported, "format version 3, and this rangeio knows only 1 to 2");
        for line in ["write TOPIC", "read SUBSCRIPTION --deduplicate", "status SUBSCRIPTION"] {
            bench.run(line).ends(1, "format version 3");
        }
        assert!(contents() == before);
    }
}

#[test]
fn publishers_and_subscribers_stop_when_the_file_is_migrated_under_them() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..3));
    let (publisher, subscriber) = (bench.publisher(&[]), bench.subscriber(&[]));
    sql(&bench, "PRAGMA user_version = 3");
    refused(subscriber.next(PATIENCE), Unsupported, "format version 3");
    publisher.publish(&Message::new("")).unwrap();
    refused(publisher.flush(), Unsupported, "format version 3");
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
fn a_subscription_keeps_its_topic() {
    let bench = Bench::embedded();
    bench.create(1).log.create_topic("other", 1).unwrap();
    refused(bench.log.create_subscription(&bench.subscription, "other"), InvalidArgument, "belongs to topic topic-");
}

/// Whether another process finds the lock that keeps it from taking the log for unused.
fn is_locked(path: &str) -> bool {
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    (range.l_type, range.l_start, range.l_len) = (libc::F_WRLCK as _, (1 << 30) + 2, 510);
    // Never closed, since that would end this process's POSIX locks.
    let file = fs::File::open(path).unwrap().into_raw_fd();
    assert_eq!(unsafe { libc::fcntl(file, libc::F_OFD_GETLK, &mut range) }, 0);
    range.l_type != libc::F_UNLCK as libc::c_short
}

#[test]
fn the_host_may_open_and_close_the_files() {
    let bench = Bench::embedded();
    let publisher = bench.create(1).publisher(&[]);
    for number in 0..3 {
        publisher.publish(&Message::new((2 * number).to_string())).and(publisher.flush()).unwrap();
        ["rangeio.db", "rangeio.db-wal", "rangeio.db-shm"].iter().for_each(|name| drop(fs::read(bench.path(name))));
        assert!(is_locked(&bench.address));
        bench.pipe(format!(r#"{{"data":"{}"}}"#, 2 * number + 1), "write TOPIC").ok();
    }
    assert_eq!(bench.run("read SUBSCRIPTION").ok().len(), 6);
    drop(publisher);
    assert!(!is_locked(&bench.address));
}

#[test]
fn the_hosts_own_sqlite_keeps_its_locks_and_is_kept_out_by_ours() {
    let bench = Bench::embedded();
    let (publisher, host) = (bench.create(1).publisher(&[]), sql(&bench, "SELECT * FROM topics"));
    host.busy_timeout(Duration::ZERO).unwrap();
    assert!(host.execute_batch("PRAGMA journal_mode = DELETE").unwrap_err().to_string().contains("locked"));
    drop(publisher);
    host.execute_batch("BEGIN; SELECT * FROM chunks").unwrap();
    bench.publish(numbered(0..3));
    assert!(is_locked(&bench.address));
    let head = || host.query_row("SELECT head FROM partitions", [], |row| row.get::<_, i64>(0)).unwrap();
    assert_eq!(head(), 0);
    host.execute_batch("COMMIT").unwrap();
    assert_eq!(head(), 3);
}

#[test]
fn any_sqlite_can_recover_the_journal_of_a_killed_writer() {
    let (bench, crashed) = (Bench::embedded(), Bench::embedded());
    let publisher = bench.create(1).publisher(&[]);
    publisher.publish_all(&Vec::from_iter(numbered(0..5_000))).and(publisher.flush()).unwrap();
    for name in ["rangeio.db", "rangeio.db-wal"] {
        fs::copy(bench.path(name), crashed.path(name)).unwrap();
    }
    drop(sql(&crashed, "PRAGMA wal_checkpoint(TRUNCATE)"));
    assert!(
        numbers(&rest_of(&crashed.log.subscriber(&bench.subscription, &options(&[])).unwrap()))
            .into_iter()
            .eq(0..5_000)
    );
}

#[test]
fn a_migration_is_waited_for_beyond_the_timeout() {
    let bench = Bench::embedded();
    let migrator = sql(bench.create(1), "BEGIN IMMEDIATE");
    let mut marker: libc::flock = unsafe { std::mem::zeroed() };
    (marker.l_type, marker.l_start, marker.l_len) = (libc::F_RDLCK as _, (1 << 40) - 1, 1);
    let file = fs::File::open(&bench.address).unwrap().into_raw_fd();
    assert_eq!(unsafe { libc::fcntl(file, libc::F_OFD_SETLK, &mut marker) }, 0);
    let impatient = Log::open(&bench.address, &options(&[("request_timeout", "0.01")])).unwrap();
    std::thread::scope(|scope| {
        let creator = scope.spawn(|| impatient.create_topic("new", 1));
        std::thread::sleep(Duration::from_millis(200));
        drop(migrator);
        creator.join().unwrap().unwrap();
    });
}
