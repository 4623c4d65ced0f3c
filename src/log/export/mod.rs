//! Drains a subscription into Avro container files, each message exactly once.

mod draft;
mod folder;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use self::draft::Draft;
use self::folder::Folder;
use super::backend::NEVER;
use super::cursor::{Cursor, partitions_of};
use super::options::{EXPORTING, Options, Values};
use super::subscriber::{Next, Subscriber};
use crate::error::{Error, ErrorKind, Result};
use crate::lock;

/// What one call of [`Subscriber::export`] added to its folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// How many files.
    pub files: u64,
    /// How many messages they hold.
    pub messages: u64,
}

impl Subscriber {
    /// Writes messages to Avro files in a local folder, and commits after each file, until reading ends.
    ///
    /// The folder remembers where its files end. So after a crash or an error at any point, the next export to it
    /// goes on from there. Nothing else may read from or commit for the subscriber meanwhile.
    pub fn export(&self, folder: impl AsRef<Path>, options: &Options) -> Result<Exported> {
        let (path, options) = (folder.as_ref(), options.values_for("an export", &[EXPORTING])?);
        if let Some((scheme, _)) = path.to_string_lossy().split_once("://") {
            return Err(Error::new(ErrorKind::Unsupported, format!("an export needs a local folder, not {scheme}://")));
        }
        let mut folder = Folder::open(path, self.name.short(), &self.subscription.topic().identity()?)?;
        self.skip_exported(&folder)?;
        let mut stored = self.positions();
        let outcome = self.fill(&mut folder, options, &mut stored);
        if outcome.is_err() {
            // Or a later commit would pass messages that are in no file.
            lock(&self.lanes).rewind(&stored);
            drop(folder.discard_draft());
        }
        outcome
    }

    /// The subscription lags behind the files if an export ended between a file and its commit.
    fn skip_exported(&self, folder: &Folder) -> Result<()> {
        let positions: BTreeMap<u32, u64> = self.positions().iter().map(|at| (at.partition, at.offset)).collect();
        let is_ahead = |end: &Cursor| positions.get(&end.partition).is_some_and(|&position| position < end.offset);
        let ahead: Vec<Cursor> = folder.cursors().filter(is_ahead).collect();
        self.place(&ahead, &self.subscription.topic().bounds(&partitions_of(&ahead), &NEVER)?);
        Ok(())
    }

    fn fill(&self, folder: &mut Folder, options: &Values, stored: &mut Vec<Cursor>) -> Result<Exported> {
        let (schema, mut exported) = (draft::schema()?, Exported::default());
        loop {
            let (mut draft, idle_since): (Option<Draft<'_>>, _) = (None, Instant::now());
            let ending = loop {
                let began = draft.as_ref().map_or(idle_since, |draft| draft.began);
                let left = options.file_delay.saturating_sub(began.elapsed());
                if left == Duration::ZERO || draft.as_ref().is_some_and(|draft| draft.bytes >= options.file_bytes) {
                    break None;
                }
                match self.next(left) {
                    Ok(Next::Messages(batch)) => {
                        let draft = match &mut draft {
                            Some(draft) => draft,
                            none => none.insert(Draft::create(&folder.next_draft(), &schema, options.codec)?),
                        };
                        batch.into_iter().try_for_each(|received| draft.append(received))?;
                    }
                    Ok(Next::Timeout) => {}
                    Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                    // What came before a fault is stored, so that getting past the fault skips nothing else.
                    ending => break Some(ending),
                }
            };
            let positions = self.positions();
            if let Some(draft) = draft {
                exported = Exported { files: exported.files + 1, messages: exported.messages + draft.messages };
                draft.finish()?;
                self.sync_ids()?;
                folder.publish(&positions)?;
            }
            *stored = positions;
            let committed = self.commit_cursors(stored);
            match ending {
                Some(ending) => return ending.and(committed).map(|()| exported),
                None => committed?,
            }
        }
    }
}
