//! rangeio with its default options, on either backend.

use std::time::{Duration, Instant};

use rangeio::Source;
use rangeio::log::{Cursor, Log, Message, Next, Options, Subscriber};

use crate::{COMMIT_EVERY, DATA_BYTES, PARTITIONS, Result, Run, Timed, data, key};

fn open(run: &Run) -> Result<Log> {
    Ok(Log::open(&run.address, &Options::new().with("request_timeout", "120")?)?)
}

pub fn create(run: &Run) -> Result<()> {
    open(run)?.create_topic(&run.topic, PARTITIONS)?;
    Ok(open(run)?.create_subscription(&run.subscription, &run.topic)?)
}

pub fn empty(run: &Run) -> Result<()> {
    let statuses = open(run)?.status(&run.subscription, Some(&run.topic))?;
    let heads: Vec<_> =
        statuses.iter().map(|status| Cursor { partition: status.partition, offset: status.head }).collect();
    Ok(open(run)?.trim(&run.topic, &heads)?)
}

pub fn write(run: &Run) -> Result<Timed> {
    let publisher = open(run)?.publisher(&run.topic, &Options::new().with("add_uuids", "true")?)?;
    let (mut message, began) = (Message::new(data()).with_key(key(0)), Instant::now());
    for number in 0..run.messages {
        message.key.copy_from_slice(&key(number));
        publisher.publish(&message)?;
    }
    publisher.flush()?;
    Ok((began.elapsed(), publisher.acknowledged() * DATA_BYTES as u64))
}

pub fn read(run: &Run, deduplicates: bool) -> Result<Timed> {
    let options = Options::new().with("topic", &run.topic)?.with("deduplicate", &deduplicates.to_string())?;
    let subscriber = open(run)?.subscriber(&run.subscription, &options)?;
    let passed = take(&subscriber, run.untimed)?;
    let began = Instant::now();
    let bytes = take(&subscriber, u64::MAX)?;
    // The last untimed batch may have reached into the timed messages.
    let early = passed - run.untimed * DATA_BYTES as u64;
    Ok((began.elapsed().mul_f64((bytes + early) as f64 / bytes as f64), bytes + early))
}

/// Prints the number of messages.
pub fn import(run: &Run) -> Result<()> {
    let mut reader = Source::new(&run.file, &rangeio::Options::new())?.reader()?;
    println!("{}", open(run)?.publisher(&run.topic, &Options::new())?.import(&mut reader, &Options::new())?);
    Ok(())
}

pub fn decode(run: &Run) -> Result<Timed> {
    let options = Options::new().topic(&run.topic).decode(true).with("writer_schemas", &run.file)?;
    let subscriber = open(run)?.subscriber(&run.subscription, &options)?;
    let (mut rows, mut committed, began) = (0, 0, Instant::now());
    while let Next::Messages(batch) = subscriber.next_batch(Duration::MAX)? {
        rows += batch.num_rows() as u64;
        if rows - committed >= COMMIT_EVERY || rows == run.messages {
            subscriber.commit()?;
            committed = rows;
        }
    }
    if rows == run.messages { Ok((began.elapsed(), 0)) } else { Err(format!("{rows} rows were decoded").into()) }
}

fn take(subscriber: &Subscriber, messages: u64) -> Result<u64> {
    let (mut count, mut committed, mut bytes) = (0, 0, 0);
    while count < messages {
        let Next::Messages(batch) = subscriber.next(Duration::MAX)? else { break };
        bytes += batch.iter().flat_map(|received| &received.message.data).map(|data| data.len() as u64).sum::<u64>();
        count += batch.len() as u64;
        if count - committed >= COMMIT_EVERY {
            subscriber.commit()?;
            committed = count;
        }
    }
    if count > committed {
        subscriber.commit()?;
    }
    Ok(bytes)
}
