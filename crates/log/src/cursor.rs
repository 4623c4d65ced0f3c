//! Places in a partition.

use std::ops::Range;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rangeio_avro::{Error, ErrorKind, Result};

/// A seen id keeps its partition in 20 bits.
/// Stored ids and reader locks depend on it, so changing it takes a new format version.
pub(crate) const MAX_PARTITIONS: u32 = 1 << 20;

/// The next offset to read in a partition.
///
/// ```
/// use rangeio_log::{Cursor, Log, Message, Options};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
/// # log.create_topic("orders", 1)?;
/// # log.create_subscription("billing", "orders")?;
/// # let publisher = log.publisher("orders", &Options::new())?;
/// # publisher.publish_all(&[Message::new("tea"), Message::new("coffee")])?;
/// # publisher.flush()?;
/// // Skip the first of two messages without reading it.
/// log.commit("billing", None, &[Cursor { partition: 0, offset: 1 }])?;
/// assert_eq!(log.status("billing", None)?[0].backlog, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cursor {
    /// The partition, counted from 0.
    pub partition: u32,
    /// One more than the offset of the last message that was dealt with.
    pub offset: u64,
}

/// How far a partition has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionStatus {
    /// The partition.
    pub partition: u32,
    /// The oldest offset that it still holds.
    pub start: u64,
    /// The next offset to read.
    pub cursor: u64,
    /// The offset that the next message will get.
    pub head: u64,
    /// The offsets from the cursor on that the partition still holds: 0 when caught up.
    pub backlog: u64,
}

impl PartitionStatus {
    pub(crate) fn new(cursor: Cursor, held: &Range<u64>) -> Self {
        let backlog = held.end.saturating_sub(cursor.offset.max(held.start));
        Self { partition: cursor.partition, start: held.start, cursor: cursor.offset, head: held.end, backlog }
    }
}

/// Where to seek to. As text it is `beginning`, `end`, an offset or an RFC 3339 time.
///
/// ```
/// use rangeio_log::{Log, Message, Options, SeekTarget};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
/// # log.create_topic("orders", 1)?;
/// # log.create_subscription("billing", "orders")?;
/// # let publisher = log.publisher("orders", &Options::new())?;
/// # publisher.publish_all(&[Message::new("tea"), Message::new("coffee")])?;
/// # publisher.flush()?;
/// let subscriber = log.subscriber("billing", &Options::new())?;
/// subscriber.seek(None, SeekTarget::End)?;
/// assert_eq!(subscriber.positions()[0].offset, 2);
///
/// subscriber.seek(Some(0), "beginning".parse()?)?;
/// assert_eq!(subscriber.positions()[0].offset, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeekTarget {
    /// The oldest message that is still held.
    Beginning,
    /// Just after the newest message.
    End,
    /// This offset.
    Offset(u64),
    /// The first message published at or after this time, or the end if there is none.
    Time(SystemTime),
}

impl FromStr for SeekTarget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = text.trim().to_ascii_lowercase();
        let offset = || word.parse().ok().map(Self::Offset);
        // No message was published before 1970.
        let since_1970 =
            || Some(text.trim().parse::<jiff::Timestamp>().ok()?.as_duration().try_into().unwrap_or(Duration::ZERO));
        let time = || since_1970().map(|since| Self::Time(UNIX_EPOCH + since));
        match word.as_str() {
            "beginning" => Ok(Self::Beginning),
            "end" => Ok(Self::End),
            _ => offset().or_else(time).ok_or_else(|| {
                Error::argument(format!(
                    "expected beginning, end, an offset or a time such as 2026-01-31T12:00:00Z, not {text:?}"
                ))
            }),
        }
    }
}

impl Cursor {
    /// Fails unless the cursor is at a message in `held`, or just after the last.
    pub(crate) fn check_within(self, held: &Range<u64>) -> Result<()> {
        let Self { partition, offset } = self;
        let cause = if offset < held.start {
            format!("offsets {offset} to {} have been deleted; seek to the beginning to go on", held.start - 1)
        } else if offset > held.end {
            format!("offset {offset} is past the head, which is {}; seek to the beginning to go on", held.end)
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::OutOfRange, format!("partition {partition}: {cause}")))
    }
}

pub(crate) fn check_partitions(partitions: &[u32], count: u32, topic: &str) -> Result<()> {
    let Some(partition) = partitions.iter().find(|&&partition| partition >= count) else { return Ok(()) };
    let cause = format!("topic {topic} has no partition {partition}: it has {count}, counted from 0");
    Err(Error::new(ErrorKind::NotFound, cause))
}

pub(crate) fn partitions_of(cursors: &[Cursor]) -> Vec<u32> {
    cursors.iter().map(|cursor| cursor.partition).collect()
}
