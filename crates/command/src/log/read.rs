//! `rangeio log read`

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use clap::Args;
use rangeio_avro::{Codec, JsonStyle};
use rangeio_log::Decoded;

use super::feed::Feed;
use super::flags::{Decoding, options};
use super::json::print;
use super::reading::Reading;
use super::rows::MessageRows;
use crate::failure::{Failure, Outcome, tell};
use crate::flags::Flags;
use crate::output::{self, Defaults, Format, OutputFlags, Parts};
use crate::stdout::Output;

const DEFAULTS: Defaults = Defaults { format: Some(Format::Json), parquet_codec: Codec::Snappy };

#[derive(Args)]
pub(crate) struct Read {
    /// Without one, the topic that --topic names is read from its oldest messages
    #[arg(required_unless_present = "topic")]
    subscription: Option<String>,
    /// Move the cursors past what has been printed
    #[arg(long, conflicts_with = "no_commit", requires = "subscription")]
    commit: bool,
    /// Leave the cursors where they are, as by default, and do not say so
    #[arg(long)]
    no_commit: bool,
    #[command(flatten)]
    writing: OutputFlags,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    decoding: Flags<Decoding>,
}

impl Read {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let settings = &self.writing.settings(None, &DEFAULTS)?;
        let is_lines = matches!(settings.format, Format::Json | Format::AvroJson);
        let (decodes, decodes_keys) = (self.decoding.is_true("decode"), self.decoding.is_true("decode_keys"));
        if !decodes && !(is_lines && (decodes_keys || settings.style == JsonStyle::Plain)) {
            return Err(Failure::Usage("--format and --bytes are for messages that are decoded: add --decode".into()));
        }
        if is_lines && self.decoding.get("message_columns").is_some() {
            return Err(Failure::Usage("--message-columns is for formats with columns; a line has them all".into()));
        }
        let subscriber = &*self.reading.subscriber(self.subscription.as_deref(), None, || options(&self.decoding))?;
        // First, because a reader such as head may end the command at any line.
        if self.subscription.is_some() && !self.commit && !self.no_commit {
            tell("only looking: the cursor stays where it is; add --commit to move it");
        }
        let is_piecemeal = match settings.format {
            Format::Parquet | Format::Avro => false,
            // An Arrow stream that fails is marked, so that its readers keep none of it.
            Format::Table | Format::Arrow => self.reading.flags.is_true("follow"),
            _ => true,
        };
        let feed = &Feed { subscriber, commits: self.commit, is_piecemeal, skipped: 0.into() };
        if is_lines {
            print_lines(feed, (decodes || decodes_keys).then_some(settings.style))?;
        } else {
            output::write_rows(&MessageRows { feed, settings }, Parts::standard()?)?.report();
        }
        if self.commit && !is_piecemeal {
            feed.commit()?;
        }
        Ok(if feed.skipped.load(Relaxed) == 0 { Outcome::Done } else { Outcome::DamageSkipped })
    }
}

/// `style` is that of the parts that are decoded, if any are.
fn print_lines(feed: &Feed<'_>, style: Option<JsonStyle>) -> Result<(), Failure> {
    let (subscriber, out) = (feed.subscriber, &mut Output::standard()?.writer);
    let Some(style) = style else {
        return feed.run(
            |timeout| subscriber.next(timeout),
            |batch| {
                Ok(batch.iter().try_for_each(|received| print(received, None, None, out)).and_then(|()| out.flush())?)
            },
        );
    };
    let next = |timeout| subscriber.next_decoded(timeout, |decoder, payloads| decoder.to_json(payloads, style));
    feed.run(next, |decoded: Decoded<Vec<u8>>| {
        let [mut keys, mut values] =
            [&decoded.keys, &decoded.values].map(|text| text.iter().flat_map(|text| text.split(|&byte| byte == b'\n')));
        decoded.kept().try_for_each(|received| print(received, keys.next(), values.next(), out))?;
        Ok(out.flush()?)
    })
}
