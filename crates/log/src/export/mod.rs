//! Drains a subscription into Avro container files, each message exactly once.

mod draft;
mod encode;
mod folder;
mod round;

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use self::folder::Folder;
use self::round::Round;
use crate::backend::replaced;
use crate::cursor::{Cursor, partitions_of};
use crate::options::{EXPORTING, MessageColumn, Options, ParsedOptions};
use crate::positions::Placement;
use crate::replacement::is_same_topic;
use crate::stop::Stop;
use crate::subscriber::{Next, Subscriber};
use rangeio_avro::internal::lock;
use rangeio_avro::{Error, ErrorKind, Result};

/// What one call of [`Subscriber::export`] added to its folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// How many files.
    pub files: u64,
    /// How many messages they hold.
    pub messages: u64,
    /// How many of those went into the folder `_tombstones`, because messages are decoded.
    pub tombstones: u64,
}

impl Subscriber {
    /// Writes messages to Avro files in a local folder, and commits after each file, until reading ends.
    ///
    /// With the option `decode`, the files hold the messages' records, in their own schemas.
    ///
    /// The folder remembers where its files end. So after a crash or an error at any point, the next export to it
    /// goes on from there. Nothing else may read from or commit for the subscriber meanwhile.
    ///
    /// ```
    /// use rangeio_log::{Log, Message, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
    /// # log.create_topic("orders", 1)?;
    /// # log.create_subscription("billing", "orders")?;
    /// # let publisher = log.publisher("orders", &Options::new())?;
    /// # publisher.publish_all(&[Message::new("tea"), Message::new("coffee")])?;
    /// # publisher.flush()?;
    /// let subscriber = log.subscriber("billing", &Options::new())?;
    /// let exported = subscriber.export(folder.path().join("out"), &Options::new())?;
    /// assert_eq!((exported.files, exported.messages), (1, 2));
    /// assert!(folder.path().join("out/part-0000000001.avro").exists());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn export(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Exported> {
        let (path, options) = (folder.as_ref(), options.parsed_for("an export", &[EXPORTING])?);
        if let Some((scheme, _)) = path.to_string_lossy().split_once("://") {
            return Err(Error::new(ErrorKind::Unsupported, format!("an export needs a local folder, not {scheme}://")));
        }
        let stop = self.begin()?;
        let columns = self.shared.decoders.as_ref().map(|_| self.exported_columns()).transpose()?;
        let mut folder = Folder::open(path, self.shared.name.short(), &self.shared.identity, columns.is_some())?;
        self.go_on_from(&folder, stop).map_err(|error| error.in_file(&path.display().to_string()))?;
        let (mut stored, mut unstored) = (self.positions(), 0);
        let outcome = self.fill(&mut folder, options, columns, &mut stored, &mut unstored);
        if outcome.is_err() {
            // Or a later commit would pass messages that are in no file.
            self.rewind(&stored, unstored);
            drop(folder.discard_drafts());
        }
        outcome
    }

    fn exported_columns(&self) -> Result<Vec<MessageColumn>> {
        let decoders = self.decoders()?;
        let refusal = || Error::argument("an export does not decode keys; message_columns=key keeps them as bytes");
        decoders.keys.is_none().then(|| decoders.columns.clone()).ok_or_else(refusal)
    }

    /// Moves to where the files end, and fails if that would leave messages out which nobody chose to skip.
    fn go_on_from(&self, folder: &Folder, stop: &dyn Stop) -> Result<()> {
        let topic = self.shared.subscription.topic();
        if !is_same_topic(&folder.history(), &self.shared.identity, topic, stop)? {
            return Err(replaced(topic.name()).with_advice("choose another folder"));
        }
        let mut moved = Vec::new();
        for Cursor { partition, offset: position } in self.positions() {
            let placement = lock(&self.shared.positions).placement(partition);
            let (is_sought, has_no_cursor) = (placement == Some(Placement::Seek), placement == Some(Placement::Oldest));
            let end = match folder.cursors().get(&partition) {
                Some(&end) => end,
                // The partition is newer than the files, so all of it is missing from them.
                None if !folder.cursors().is_empty() => 0,
                None => continue,
            };
            // The subscription lags behind if an export ended between a file and its commit.
            let is_behind = position < end && (folder.has_files() || !is_sought);
            let leaves_a_gap = position > end && !is_sought;
            if leaves_a_gap && (has_no_cursor || folder.knows_every_commit()) {
                return Err(gap(partition, end..position, has_no_cursor));
            }
            moved.extend((is_behind || leaves_a_gap).then_some(Cursor { partition, offset: end }));
        }
        self.place(&moved, &topic.bounds(&partitions_of(&moved), stop)?, stop)
    }

    /// Keeps `stored` at where the files end, and `unstored` at the number of messages read since.
    fn fill(
        &self,
        folder: &mut Folder,
        options: &ParsedOptions,
        columns: Option<Vec<MessageColumn>>,
        stored: &mut Vec<Cursor>,
        unstored: &mut usize,
    ) -> Result<Exported> {
        let mut exported = Exported::default();
        loop {
            let mut round = Round::new(columns.clone(), options.codec);
            let ending = loop {
                let left = options.file_delay.saturating_sub(round.began.elapsed());
                if left == Duration::ZERO || round.bytes >= options.file_bytes || round.has_many_files() {
                    break None;
                }
                match round.read(self, left) {
                    Ok(Next::Messages(read)) => {
                        *unstored += read.messages.len();
                        round.add(&read, folder)?;
                    }
                    Ok(Next::Timeout) => {}
                    Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                    // What came before a fault is stored, so that getting past the fault skips nothing else.
                    ending => break Some(ending.map(drop)),
                }
            };
            let positions = self.positions();
            exported.messages += round.messages;
            exported.tombstones += round.tombstones;
            let drafts = round.finish()?;
            exported.files += drafts.len() as u64;
            // A position that could not be read from must not become the folder's.
            let is_sound = positions != *stored || !matches!(ending, Some(Err(_)));
            if !drafts.is_empty() || (is_sound && !folder.ends_at(&positions)) {
                self.sync_ids()?;
                folder.publish(&drafts, &positions, self.current_history())?;
            }
            let has_moved = std::mem::replace(stored, positions) != *stored;
            *unstored = 0;
            let committed = self.commit_cursors(stored);
            match ending {
                // The commit may have let ids expire.
                Some(Err(error)) if error.kind() == ErrorKind::Limit && has_moved => committed?,
                Some(ending) => return ending.and(committed).map(|()| exported),
                None => committed?,
            }
        }
    }
}

fn gap(partition: u32, missing: Range<u64>, is_deleted: bool) -> Error {
    let fate = if is_deleted { "they have been deleted" } else { "the subscription's cursor has been moved past them" };
    let (first, last) = (missing.start, missing.end - 1);
    let cause = format!("partition {partition}: offsets {first} to {last} are in no file, and {fate}");
    Error::new(ErrorKind::OutOfRange, cause)
        .with_advice("with from=beginning, the export adds all that the folder lacks and the topic still holds")
}
