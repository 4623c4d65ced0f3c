//! Damage to the embedded log's file gives an error or changes nothing.

use std::fs;

use rangeio::ErrorKind::Damaged;
use rangeio::log::{Message, Next, Received, SeekTarget};

use crate::bench::*;
use crate::embedded_file::sql;

const PAGE: usize = 16 << 10;

fn read(bench: &Bench, pairs: Pairs) -> rangeio::Result<Vec<Received>> {
    let (subscriber, mut all) = (bench.log.subscriber(&bench.subscription, &options(pairs))?, Vec::new());
    while let Next::Messages(batch) = subscriber.next(PATIENCE)? {
        all.extend(batch);
    }
    Ok(all)
}

/// Reads, writes, trims and reads again. Each step gives what it saw, or fails.
fn use_log(bench: &Bench) -> [Option<String>; 5] {
    let seen = |pairs| {
        let place = |received: Received| (received.partition, received.offset, received.message.data);
        Some(format!("{:?}", sorted(Vec::from_iter(read(bench, pairs).ok()?.into_iter().map(place)))))
    };
    let write = || {
        let publisher = bench.log.publisher(&bench.topic, &options(&[]))?;
        publisher.publish(&Message::new("new").with_key(key_for(0))).and(publisher.flush())
    };
    let status = bench.log.status(&bench.subscription, None).ok().map(|status| format!("{status:?}"));
    let by_time = seen(&[("from", "2001-01-01T00:00:00Z")]);
    let unique = seen(&[("deduplicate", "true")]);
    let is_written = write().is_ok();
    drop(bench.log.trim_read_by(&bench.topic, &[&bench.subscription]));
    let unread = seen(&[]);
    let (with_new, without) = if is_written { (unread, None) } else { (None, unread) };
    [status, by_time, unique, with_new, without]
}

/// Flips one bit in each of `choose`'s bytes, of those that are not zero or lie near one that is not.
fn sweep(choose: impl FnOnce(Vec<usize>) -> Vec<usize>) {
    let bench = Bench::embedded();
    bench.create(2);
    for round in 0..4 {
        let message = |number: u32| {
            let data = format!("{round}-{number}").repeat(if (round, number) == (1, 0) { 9_000 } else { 1 });
            with_id(&(number + round % 3 * 4).to_string(), &data).with_key(key_for(number % 2))
        };
        bench.publish((0..4).map(message));
    }
    let subscriber = bench.subscriber(&[("deduplicate", "true")]);
    rest_of(&subscriber);
    subscriber.commit_cursors(&[at(0, 5), at(1, 3)]).unwrap();
    drop(subscriber);
    bench.trim(at(0, 1));
    let whole = fs::read(&bench.address).unwrap();
    let unread = read(&bench, &[]).unwrap().into_iter().map(|read| (read.partition, read.offset, read.message.data));
    let unread = format!("{:?}", sorted(Vec::from_iter(unread)));
    let mut expected = use_log(&bench);
    expected[4] = Some(unread);

    let is_filler = |byte: usize| whole[byte.saturating_sub(9)..].iter().take(18).all(|byte| b"1-0".contains(byte));
    let is_used = |byte: usize| whole[byte.saturating_sub(4)..].iter().take(8).any(|&byte| byte != 0);
    let (mut random, mut refusals) = (fastrand::Rng::with_seed(8), 0);
    for byte in choose(Vec::from_iter((0..whole.len()).filter(|&byte| is_used(byte) && !is_filler(byte)))) {
        let (mut flipped, bit) = (whole.clone(), random.u8(..8));
        flipped[byte] ^= 1 << bit;
        drop(fs::remove_file(bench.path("rangeio.db-wal")));
        fs::write(&bench.address, flipped).unwrap();
        let found = use_log(&bench);
        for (step, (found, expected)) in found.iter().zip(&expected).enumerate() {
            assert!(found.is_none() || found == expected, "step {step}, page {}, byte {byte}, bit {bit}", byte / PAGE);
        }
        refusals += usize::from(found[..4].contains(&None));
    }
    assert!(refusals > 0);
}

#[test]
fn a_flipped_bit_gives_an_error_or_changes_nothing() {
    let mut random = fastrand::Rng::with_seed(15);
    sweep(|bytes| {
        let pages = bytes.chunk_by(|one, next| one / PAGE == next / PAGE);
        Vec::from_iter(pages.flat_map(|page| random.choose_multiple(page.iter().copied(), 5)))
    });
}

#[test]
#[ignore = "takes minutes"]
fn a_flipped_bit_in_any_byte_gives_an_error_or_changes_nothing() {
    sweep(|bytes| bytes);
}

/// Three chunks of two messages each.
fn three_chunks(padding: usize) -> Bench {
    let bench = Bench::embedded();
    let publisher = bench.create(1).publisher(&[("batch_delay", "900")]);
    for first in [0, 2, 4] {
        let mark = format!("chunk {first}{}", ".".repeat(padding));
        let messages = numbered(first..first + 2).map(|message| message.with_attribute("mark", mark.clone()));
        publisher.publish_all(&Vec::from_iter(messages)).and(publisher.flush()).unwrap();
    }
    bench
}

fn change_second_chunk(bench: &Bench, change: impl FnOnce(&mut [u8], usize)) {
    let mut bytes = fs::read(&bench.address).unwrap();
    let place = bytes.windows(7).rposition(|window| window == b"chunk 2").unwrap();
    change(&mut bytes, place);
    fs::write(&bench.address, bytes).unwrap();
}

fn check_that_a_seek_gets_past(bench: &Bench) {
    let subscriber = bench.subscriber(&[]);
    let (before, ending) = until_stopped(&subscriber);
    refused(ending, Damaged, "the next chunk is at offset 4");
    subscriber.seek(None, SeekTarget::Offset(4)).unwrap();
    assert_eq!((numbers(&before), numbers(&rest_of(&subscriber))), (vec![0, 1], vec![4, 5]));
}

#[test]
fn a_damaged_body_costs_only_its_chunk() {
    for padding in [0, 20_000] {
        let bench = three_chunks(padding);
        change_second_chunk(&bench, |bytes, place| bytes[place] ^= 1);
        check_that_a_seek_gets_past(&bench);
        bench.publish(numbered(6..7));
        bench.trim(at(0, 4));
        assert_eq!(numbers(&bench.read(&[("from", "beginning")])), [4, 5, 6]);
    }
}

#[test]
fn a_seek_gets_past_a_page_that_is_lost() {
    let bench = three_chunks(7_000);
    change_second_chunk(&bench, |bytes, place| bytes[place / PAGE * PAGE..][..PAGE].fill(0));
    check_that_a_seek_gets_past(&bench);
}

#[test]
fn a_head_that_is_too_low_stops_readers_writers_and_trims() {
    let bench = three_chunks(0);
    sql(&bench, "UPDATE partitions SET head = 2");
    for line in ["read SUBSCRIPTION", "write TOPIC", "trim TOPIC --read-by SUBSCRIPTION"] {
        bench.pipe("{}", line).ends(1, "the log is damaged: the checksum of page");
    }
}

#[test]
fn damage_to_the_journal_of_a_killed_writer_is_not_taken_for_its_end() {
    let (bench, crashed) = (three_chunks(0), Bench::embedded());
    let publisher = bench.publisher(&[]);
    for message in numbered(6..9) {
        publisher.publish(&message).and(publisher.flush()).unwrap();
    }
    let head_after_flip = |byte: Option<usize>| {
        for name in ["rangeio.db", "rangeio.db-shm", "rangeio.db-wal"] {
            let mut bytes = fs::read(bench.path(name)).unwrap();
            byte.filter(|_| name.ends_with("wal")).into_iter().for_each(|byte| bytes[byte] ^= 4);
            fs::write(crashed.path(name), bytes).unwrap();
        }
        crashed.log.status(&bench.subscription, None).map(|status| status[0].head)
    };
    assert_eq!(head_after_flip(None).unwrap(), 9);
    for byte in (0..60).chain([5 * PAGE, 9 * PAGE]) {
        refused(head_after_flip(Some(byte)), Damaged, "delete the -shm file");
    }
    fs::remove_file(crashed.path("rangeio.db-wal")).unwrap();
    refused(crashed.log.status(&bench.subscription, None), Damaged, "was deleted");
    fs::remove_file(crashed.path("rangeio.db-shm")).unwrap();
    assert_eq!(crashed.log.status(&bench.subscription, None).unwrap()[0].head, 6);

    head_after_flip(Some(0)).unwrap_err();
    fs::remove_file(&crashed.address).unwrap();
    assert_eq!(crashed.create(1).heads(), [0]);
}
