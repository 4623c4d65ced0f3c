//! `rangeio log write`

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use clap::Args;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rangeio_log::Publisher;

use super::flags::{Address, Publishing, options, usage};
use super::json;
use super::stop::Stop;
use crate::failure::{Failure, tell};
use crate::flags::{Flags, parse_size};
use crate::stdout::print_line;

/// JSON can take six bytes for one. A line may be this many times as long as the largest message.
const LINE_FACTOR: u64 = 8;
const LEAST_MESSAGE_LIMIT: u64 = 4 << 20;

#[derive(Args)]
#[command(
    after_help = r#"A line is {"key":"a","data":"b","attributes":{"name":["value"]},"event_time":"2026-01-31T12:00:00Z"}.
Every field is optional, and {"base64":"..."} stands for bytes that are not text."#
)]
pub(crate) struct Write {
    topic: String,
    #[command(flatten)]
    flags: Flags<Publishing>,
    #[command(flatten)]
    address: Address,
}

impl Write {
    pub(super) fn run(self) -> Result<(), Failure> {
        let (stop, options) = (Stop::watch()?, options(&self.flags)?);
        let publisher = Arc::new(self.address.open()?.publisher(&self.topic, &options).map_err(usage)?);
        let flushing = Arc::downgrade(&publisher);
        stop.with(move |signal| {
            flushing.upgrade().and_then(|publisher| publisher.flush().err()).into_iter().for_each(tell);
            signal.obey();
        });
        let message_limit = self.flags.get("max_message_bytes").and_then(|size| parse_size(size).ok()).unwrap_or(0);
        let reading = publish_lines(&publisher, LINE_FACTOR * message_limit.max(LEAST_MESSAGE_LIMIT));
        let (flushed, count) = (publisher.flush(), publisher.acknowledged());
        match (flushed, reading) {
            (Err(error), _) => Err(Failure::Failed(format!("{error}; messages acknowledged until then: {count}"))),
            (Ok(()), Err(cause)) => Err(Failure::Failed(format!("{cause}; messages published before it: {count}"))),
            (Ok(()), Ok(())) => print_line(format_args!(r#"{{"messages":{count}}}"#)),
        }
    }
}

fn publish_lines(publisher: &Publisher, longest_line: u64) -> Result<(), String> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(io::stdin().lock());
    let (mut input, mut line) = (BufReader::with_capacity(256 << 10, text), Vec::new());
    for number in 1u64.. {
        let at_line = |cause: &dyn std::fmt::Display| format!("line {number}: {cause}");
        line.clear();
        match (&mut input).take(longest_line + 1).read_until(b'\n', &mut line).map_err(|error| at_line(&error))? as u64
        {
            0 => break,
            length if length > longest_line => {
                return Err(at_line(&format_args!("it is longer than {longest_line} bytes; raise max_message_bytes")));
            }
            _ if line.trim_ascii().is_empty() => {}
            _ => {
                let message = json::parse(line.trim_ascii_end()).map_err(|cause| at_line(&cause))?;
                publisher.publish(&message).map_err(|error| at_line(&error))?;
            }
        }
    }
    Ok(())
}
