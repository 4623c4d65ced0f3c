//! `rangeio log`, run as a user runs it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use serde_json::json;

use crate::bench::*;

on_each_backend!(a_topic_is_created_written_read_grown_and_trimmed, a_signal_drains_a_reader);

fn a_topic_is_created_written_read_grown_and_trimmed(bench: &Bench) {
    bench.run("create TOPIC --partitions 1 --subscription SUBSCRIPTION --subscription SUBSCRIPTION-slow").ok();
    assert_eq!(bench.pipe("{}\n".repeat(5), "write TOPIC --add-uuids").ok(), [json!({"messages":5})]);
    let offsets = |flags: &str| -> Vec<u64> {
        bench.run(&format!("read {flags}")).ok().iter().map(|line| line["offset"].as_u64().unwrap()).collect()
    };
    assert_eq!(offsets("SUBSCRIPTION --no-commit --from 3"), [3, 4]);
    assert_eq!(offsets("SUBSCRIPTION --limit 2"), [0, 1]);
    assert_eq!(offsets("SUBSCRIPTION --deduplicate --limit 2"), [2, 3]);
    assert_eq!(offsets("SUBSCRIPTION-slow --limit 1"), [0]);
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

fn terminate(child: &Child) {
    // SAFETY: the process is ours, and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGTERM) }, 0);
}

fn a_signal_drains_a_reader(bench: &Bench) {
    bench.create(1).publish(numbered(0..3));
    let mut reader = bench.command("read SUBSCRIPTION --follow").spawn().unwrap();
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
    Run(bench.command("read SUBSCRIPTION").stdout(closed).output().unwrap()).ends(0, "");
    #[cfg(target_os = "linux")]
    Run(bench.command("read SUBSCRIPTION").stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap())
        .ends(1, "cannot write the output");
    assert_eq!(bench.cursors(), [0]);
}

#[test]
fn what_was_printed_before_an_error_is_committed() {
    let bench = Bench::embedded();
    bench.create(1).publish([with_id("a", "")].into_iter().chain(numbered(0..1)));
    assert_eq!(bench.run("read SUBSCRIPTION --deduplicate").ends(1, "offset 1 has no id").lines().len(), 1);
    assert_eq!(bench.cursors(), [1]);
}

#[test]
fn wrong_usage_has_its_own_status() {
    let bench = Bench::embedded();
    bench.create(1).run("read SUBSCRIPTION --from yesterday").ends(2, "option from");
    bench.run("read SUBSCRIPTION --window 5").ends(2, "without the option deduplicate");
    bench.run("create a/b --partitions 1").ends(2, "does not name a topic");
    assert!(!bench.run("status SUBSCRIPTION -X hunter2").ends(2, "expected NAME=VALUE").messages().contains("hunter2"));
    bench.run("write absent").ends(1, "topic absent does not exist");
}
