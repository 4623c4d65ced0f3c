//! `rangeio log`, run as a user runs it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use serde_json::json;

use crate::bench::*;

on_each_backend!(a_topic_is_created_written_read_grown_and_trimmed, a_signal_drains_a_reader, looking_moves_no_cursor);

fn a_topic_is_created_written_read_grown_and_trimmed(bench: &Bench) {
    bench.run("create TOPIC --partitions 1 --subscription SUBSCRIPTION --subscription SUBSCRIPTION-slow").ok();
    assert_eq!(bench.pipe("{}\n".repeat(5), "write TOPIC --add-uuids").ok(), [json!({"messages":5})]);
    let offsets = |flags: &str| -> Vec<u64> {
        bench.run(&format!("read {flags}")).ok().iter().map(|line| line["offset"].as_u64().unwrap()).collect()
    };
    assert_eq!(offsets("SUBSCRIPTION --no-commit --from 3"), [3, 4]);
    assert_eq!(offsets("SUBSCRIPTION --commit --limit 2"), [0, 1]);
    assert_eq!(offsets("SUBSCRIPTION --commit --deduplicate --limit 2"), [2, 3]);
    assert_eq!(offsets("SUBSCRIPTION-slow --commit --limit 1"), [0]);
    let trimming = bench.run("trim TOPIC --read-by SUBSCRIPTION --read-by SUBSCRIPTION-slow");
    if bench.is_lite() {
        trimming.ends(1, "only by a topic's retention settings");
        bench.trim(at(0, 1));
    } else {
        trimming.ok();
    }
    bench.run("grow TOPIC --partitions 2").ok();
    let expected = [
        json!({"partition":0,"start":1,"cursor":4,"head":5,"backlog":1}),
        json!({"partition":1,"start":0,"cursor":0,"head":0,"backlog":0}),
    ];
    assert_eq!(bench.run("status SUBSCRIPTION").ok(), expected);
}

fn looking_moves_no_cursor(bench: &Bench) {
    bench.create(2).publish(numbered(0..4));
    assert_eq!(bench.run("read SUBSCRIPTION").ends(0, "the cursor stays").lines().len(), 4);
    assert_eq!(bench.run("read SUBSCRIPTION --no-commit").messages(), "");
    assert_eq!(bench.cursors(), [0, 0]);
    assert_eq!(bench.run("read SUBSCRIPTION --commit").messages(), "");
    bench.run("read SUBSCRIPTION --from beginning --limit 1").ok();
    assert_eq!(bench.cursors(), [2, 2]);
    bench.run("read SUBSCRIPTION --commit --no-commit").ends(2, "cannot be used with");
}

#[test]
fn an_address_that_is_meant_as_something_else_makes_no_file() {
    let bench = Bench::embedded();
    let create = |address: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rangeio"));
        command.args(["log", "create", "t", "--partitions", "1", "--log", address]).current_dir(bench.path(""));
        Run::of(&mut command, b"")
    };
    for address in [
        "127.0.0.1:1",
        "a:1,b:2",
        "[::1]:1",
        "ann:hunter2@host:1",
        "ann:hunter2@host",
        "a:1,",
        "a:1?password=hunter2",
        "kafka:host:1",
        "kafka:/host:1",
    ] {
        assert!(!create(address).ends(2, "write kafka://HOST:PORT").messages().contains("hunter2"));
    }
    create(":memory:").ends(2, "name a file");
    create("pubsublite").ends(2, "write pubsublite://");
    assert_eq!(std::fs::read_dir(bench.path("")).unwrap().count(), 0);

    for address in ["./host:1", "host:1", &format!("file://{}", bench.path("a%20b.db").display())] {
        create(address).ok();
    }
    assert!(bench.path("host:1").is_file() && bench.path("a b.db").is_file());
}

#[test]
fn a_time_may_have_units() {
    let bench = Bench::embedded();
    bench.create(1).publish([with_id("a", "first")]);
    std::thread::sleep(std::time::Duration::from_millis(20));
    bench.publish([with_id("a", "copy")]);
    for (window, passed) in [("1h", 1), ("7d", 1), ("1h30m", 1), ("3600", 1), ("10ms", 2)] {
        assert_eq!(bench.run(&format!("read SUBSCRIPTION --deduplicate --window {window}")).ok().len(), passed);
    }
    for window in ["0s", "1mo", "soon"] {
        bench.run(&format!("read SUBSCRIPTION --deduplicate --window {window}")).ends(2, "a time with units");
    }
}

fn terminate(child: &Child) {
    // SAFETY: the process is ours, and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGTERM) }, 0);
}

fn a_signal_drains_a_reader(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    let mut reader = bench.command("read SUBSCRIPTION --commit --follow").spawn().unwrap();
    let mut lines = BufReader::new(reader.stdout.take().unwrap()).lines();
    assert_eq!(lines.by_ref().take(3).count(), 3);
    terminate(&reader);
    assert!(reader.wait().unwrap().success());
    assert_eq!(bench.cursors(), [3]);
}

#[test]
fn a_signal_makes_a_writer_flush() {
    let bench = Bench::embedded();
    let mut writer = bench.create(1).command("write TOPIC --batch-delay 900").spawn().unwrap();
    let mut input = writer.stdin.take().unwrap();
    // The pipe takes the blank lines only once the message has been read.
    input.write_all(format!("{{}}\n{}", "\n".repeat(1 << 20)).as_bytes()).unwrap();
    terminate(&writer);
    assert_eq!((writer.wait().unwrap().signal(), bench.heads()), (Some(libc::SIGTERM), vec![1]));
}

#[test]
fn what_could_not_be_printed_is_not_committed() {
    let bench = Bench::embedded();
    bench.create(1).publish(numbered(0..3));
    let (reading_end, closed) = std::io::pipe().unwrap();
    drop(reading_end);
    Run(bench.command("read SUBSCRIPTION --commit").stdout(closed).output().unwrap()).ends(0, "");
    #[cfg(target_os = "linux")]
    Run(bench
        .command("read SUBSCRIPTION --commit")
        .stdout(std::fs::File::create("/dev/full").unwrap())
        .output()
        .unwrap())
    .ends(1, "cannot write the output");
    assert_eq!(bench.cursors(), [0]);
}

#[test]
fn what_was_printed_before_an_error_is_committed() {
    let bench = Bench::embedded();
    bench.create(1).publish([with_id("a", "")].into_iter().chain(numbered(0..1)));
    assert_eq!(bench.run("read SUBSCRIPTION --commit --deduplicate").ends(1, "offset 1 has no id").lines().len(), 1);
    assert_eq!(bench.cursors(), [1]);
}

#[test]
fn wrong_usage_has_its_own_status() {
    let bench = Bench::embedded();
    bench.create(1).run("read SUBSCRIPTION --from yesterday").ends(2, "option from");
    bench.run("read SUBSCRIPTION --window 5").ends(2, "without the option deduplicate");
    bench.run("create a/b --partitions 1").ends(2, "does not name a topic");
    assert!(!bench.run("status SUBSCRIPTION -X hunter2").ends(2, "expected NAME=VALUE").messages().contains("hunter2"));
    assert!(!bench.run("read kafka://ann:hunter2@host:1").ends(2, "does not name").messages().contains("hunter2"));
    bench.run("write absent").ends(1, "topic absent does not exist");
}
