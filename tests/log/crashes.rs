//! Processes killed with SIGKILL at random points, on each backend.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Lines, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use fastrand::Rng;
use rangeio::log::Next;

use crate::bench::*;
use crate::exporting::exported_numbers;
use crate::importing::rows;

on_each_backend!(
    a_killed_publisher_loses_nothing_that_was_acknowledged,
    a_killed_subscriber_gets_only_uncommitted_messages_again,
    a_killed_read_command_has_printed_all_that_it_committed,
    a_killed_import_is_run_again,
    a_killed_export_leaves_each_message_once,
);

const KILLS: u64 = 12;

/// Whether the process was still running.
pub fn kill_within(child: &mut Child, micros: u64, random: &mut Rng) -> bool {
    std::thread::sleep(Duration::from_micros(random.u64(..micros)));
    child.kill().unwrap();
    let status = child.wait().unwrap();
    assert!(status.success() || status.signal() == Some(9), "{status}");
    !status.success()
}

/// Starts this program as [`victim`].
fn start_victim(bench: &Bench, role: &str) -> (Child, Lines<BufReader<ChildStdout>>) {
    let plan = [role, &bench.address, &bench.topic, &bench.subscription].join("\n");
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "crashes::victim", "--ignored", "--nocapture"]).env("VICTIM", plan);
    command.env("XDG_STATE_HOME", bench.path(""));
    let mut child = command.current_dir(bench.path("")).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    (child, lines)
}

/// What a victim reports until it is killed, a random time after its first report.
fn reports_of(bench: &Bench, role: &str, random: &mut Rng) -> Vec<Vec<u64>> {
    let (mut child, lines) = start_victim(bench, role);
    let parse = |line: String| {
        Some(line.split_once('<')?.1.strip_suffix('>')?.split(' ').map(|word| word.parse().unwrap()).collect())
    };
    let mut reports = lines.filter_map(|line| parse(line.unwrap()));
    let first = reports.next().expect("a report");
    let rest = std::thread::scope(|scope| {
        let rest = scope.spawn(|| reports.collect::<Vec<_>>());
        assert!(kill_within(&mut child, 30_000, random));
        rest.join().unwrap()
    });
    [vec![first], rest].concat()
}

#[test]
#[ignore = "a process for the other tests to kill"]
fn victim() {
    let Ok(plan) = std::env::var("VICTIM") else { return };
    let [role, address, topic, subscription] = plan.lines().collect::<Vec<_>>()[..] else { panic!("{plan}") };
    let log = open(address, &[]);
    if role == "subscriber" {
        let pairs = [("deduplicate", "true"), ("follow", "true"), ("batch_messages", "9")];
        let subscriber = log.subscriber(subscription, &options(&pairs)).unwrap();
        for round in 0.. {
            let Next::Messages(batch) = subscriber.next(PATIENCE).unwrap() else { return };
            batch
                .iter()
                .for_each(|received| println!("<{} {} {}>", received.partition, received.offset, text(received)));
            if round % 3 == 2 {
                subscriber.commit().unwrap();
                subscriber.positions().iter().for_each(|cursor| println!("<{} {}>", cursor.partition, cursor.offset));
            }
        }
    }
    let publisher = log.publisher(topic, &options(&[("batch_messages", "20"), ("batch_delay", "0")])).unwrap();
    for flushed in (50..1_000_000).step_by(50) {
        numbered(flushed - 50..flushed).for_each(|message| publisher.publish(&message.with_key(role)).unwrap());
        publisher.flush().unwrap();
        println!("<{flushed}>");
    }
}

fn a_killed_publisher_loses_nothing_that_was_acknowledged(bench: &Bench) {
    let mut random = Rng::with_seed(1);
    bench.create(3);
    let flushed: Vec<u64> =
        (0..KILLS).map(|run| reports_of(bench, &run.to_string(), &mut random).pop().unwrap()[0]).collect();
    let read = bench.read(&[]);
    for (run, flushed) in flushed.into_iter().enumerate() {
        let own: Vec<_> =
            read.iter().filter(|received| received.message.key == run.to_string().as_bytes()).cloned().collect();
        assert!(own.len() as u64 >= flushed, "run {run} flushed {flushed}, and {} are there", own.len());
        assert!(numbers(&own).into_iter().eq(0..own.len() as u64));
    }
}

fn a_killed_subscriber_gets_only_uncommitted_messages_again(bench: &Bench) {
    let mut random = Rng::with_seed(2);
    let mut ids: Vec<u64> = (0..30_000).chain(0..30_000).collect();
    // Copies lie near each other, so that both fall among the kills.
    ids.sort_by_cached_key(|id| id + random.u64(..200));
    bench.create(3).publish(ids.iter().map(|id| with_id(&id.to_string(), &id.to_string())));
    let mut places = BTreeMap::<u64, BTreeSet<_>>::new();
    for _ in 0..KILLS {
        let before = bench.cursors();
        let reports = reports_of(bench, "subscriber", &mut random);
        let after = bench.cursors();
        for report in reports {
            let (partition, offset) = (report[0] as usize, report[1]);
            match report.get(2) {
                Some(&id) => {
                    assert!(offset >= before[partition], "a committed message came again");
                    places.entry(id).or_default().insert((partition as u32, offset));
                }
                None => assert!(after[partition] >= offset, "a commit was lost"),
            }
        }
    }
    for received in bench.read(&[("deduplicate", "true")]) {
        places.entry(text(&received).parse().unwrap()).or_default().insert((received.partition, received.offset));
    }
    assert!(places.keys().copied().eq(0..30_000));
    assert!(places.values().all(|places| places.len() == 1));
}

fn a_killed_read_command_has_printed_all_that_it_committed(bench: &Bench) {
    bench.create(1).publish(numbered(0..20_000));
    let mut child = bench.command("read SUBSCRIPTION --commit --batch-messages 20").spawn().unwrap();
    let (mut output, mut printed) = (child.stdout.take().unwrap(), Vec::new());
    // A slow consumer, so that the command is blocked in a write when it is killed.
    eventually("a commit", || {
        (&mut output).take(2_000).read_to_end(&mut printed).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        bench.cursors()[0] > 0
    });
    assert!(kill_within(&mut child, 1_000, &mut Rng::with_seed(3)));
    output.read_to_end(&mut printed).unwrap();
    let (whole_lines, cursor) = (printed.iter().filter(|&&byte| byte == b'\n').count() as u64, bench.cursors()[0]);
    assert!(cursor <= whole_lines, "{cursor} committed, {whole_lines} printed");
    assert!(numbers(&bench.read(&[])).into_iter().eq(cursor..20_000));
}

fn a_killed_import_is_run_again(bench: &Bench) {
    let mut random = Rng::with_seed(4);
    fs::write(bench.create(3).path("a.avro"), rows(0..8_000).bytes).unwrap();
    let line = "import a.avro TOPIC --format json --buffer-bytes 20KB";
    let watcher = bench.subscriber(&[]);
    // On Lite, a subscriber's own status is rationed, and would show the first messages too late.
    let status = || if bench.is_lite() { bench.log.status(&bench.subscription, None) } else { watcher.status() };
    let total = || status().unwrap().iter().map(|status| status.head).sum::<u64>();
    let mut kills = 0;
    for _ in 0..KILLS {
        let (before, mut child) = (total(), bench.command(line).spawn().unwrap());
        eventually("the first messages", || total() > before);
        kills += u64::from(kill_within(&mut child, 60_000, &mut random));
    }
    drop(watcher);
    assert!(kills > 0);
    assert_eq!(bench.run(line).ok()[0]["messages"], 8_000);
    let id = |line: &serde_json::Value| {
        serde_json::from_str::<serde_json::Value>(line["data"].as_str().unwrap()).unwrap()["id"].as_u64()
    };
    let ids = bench.run("read SUBSCRIPTION --deduplicate").ok().iter().filter_map(id).collect();
    assert_eq!(sorted(ids), Vec::from_iter(0..8_000));
}

fn a_killed_export_leaves_each_message_once(bench: &Bench) {
    let (mut random, folder) = (Rng::with_seed(5), bench.path("out"));
    let copy = || (0..6_000).map(|id| with_id(&id.to_string(), &id.to_string()));
    bench.create(3).publish(copy().zip(copy()).flat_map(<[_; 2]>::from));
    let line = "export SUBSCRIPTION out --deduplicate --batch-messages 8";
    let files = || fs::read_dir(&folder).map_or(0, Iterator::count);
    let mut kills = 0;
    for run in 0..3 * KILLS {
        let (before, mut child) = (files(), bench.command(&format!("{line} --file-bytes 2KB")).spawn().unwrap());
        // Every third one dies while it starts, which is when it mends what the last one left.
        eventually("a file", || run % 3 == 2 || files() > before || child.try_wait().unwrap().is_some());
        kills += u64::from(kill_within(&mut child, 25_000, &mut random));
    }
    assert!(kills > KILLS);
    bench.run(line).ok();
    assert_eq!(sorted(exported_numbers(&folder)), Vec::from_iter(0..6_000));
    assert_eq!(bench.cursors(), bench.heads());
}
