//! What becomes of the messages of one call that cannot be read.

use crate::error::{Error, Result};
use crate::source::Damage;

/// The code that files and messages share speaks of files and blocks.
const PHRASES: [(&str, &str); 11] = [
    ("the block's data ends before its records do", "the message ends before its record does"),
    ("after the records it states", "after its record"),
    ("the block has", "the message has"),
    ("the file has", "the message has"),
    ("the file lacks", "the message lacks"),
    ("the source's schema lacks this field", "the field would be lost"),
    ("this file has", "this one has"),
    ("earlier files", "others"),
    ("read these files separately", "give a reader schema"),
    ("read this file alone", "read it"),
    ("one record holds more than", "the messages of one call hold more than"),
];

pub(super) fn for_messages(error: Error) -> Error {
    error.reworded(&PHRASES)
}

pub(super) struct Reports {
    pub(super) skips: bool,
    pub(super) damage: Vec<Damage>,
}

impl Reports {
    /// Fails, unless the message at `index` is damaged and that is to be skipped.
    #[cold]
    pub(super) fn blame(&mut self, index: usize, error: Error) -> Result<()> {
        let error = for_messages(error).in_message(format!("message {index}"), None, index as u64);
        if !(self.skips && error.is_damage()) {
            return Err(error);
        }
        self.damage.push(Damage::of_message(error));
        Ok(())
    }
}
