//! The report of bytes that `on_damage=skip` passed over.

use std::fmt;
use std::ops::Range;

use crate::error::Error;

/// A stretch of a file whose records were lost, or a message that was skipped.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
/// use rangeio_avro::{OnDamage, Options, Source};
///
/// let mut bytes = std::fs::read(path)?;
/// bytes.truncate(bytes.len() - 1);
///
/// let mut reader = Source::from_bytes(bytes, &Options::new().on_damage(OnDamage::Skip))?.reader()?;
/// while reader.next_batch()?.is_some() {}
/// let [lost] = &reader.control().damage()[..] else { panic!("only the last block is cut short") };
/// assert!(lost.cause.to_string().contains("truncated"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Damage {
    /// The file. For a message of a log it is `TOPIC/PARTITION`, and for any other message empty.
    pub path: String,
    /// From the damaged block's offset to where reading went on. For a message, its offset or index alone.
    pub range: Range<u64>,
    /// What was wrong.
    pub cause: Error,
}

impl Damage {
    #[doc(hidden)]
    pub fn of_message(cause: Error) -> Self {
        let position = cause.offset().unwrap_or(0);
        Self { path: cause.path().unwrap_or_default().to_owned(), range: position..position + 1, cause }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause.message_position() {
            Some(_) => write!(f, "{}; the message is skipped", self.cause),
            None => write!(f, "{}; bytes {} to {} are lost", self.cause, self.range.start, self.range.end),
        }
    }
}
