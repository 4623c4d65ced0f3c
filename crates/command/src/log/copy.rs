//! `rangeio log copy`

use std::io::{self, IsTerminal};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rangeio_log::{Copied, Options, Publisher, Subscriber};

use super::flags::{Forwarding, Place, options, usage};
use super::reading::Reading;
use crate::failure::{Failure, tell};
use crate::flags::Flags;
use crate::stdout::print_line;

const TERMINAL_PERIOD: Duration = Duration::from_secs(1);
/// For standard error that goes to a file.
const REPORT_PERIOD: Duration = Duration::from_secs(10);

#[derive(Args)]
pub(crate) struct Copy {
    subscription: String,
    /// The log to copy to: a file, kafka://HOST:PORT[,HOST:PORT...] or pubsublite://[HOST:PORT]
    #[arg(long, value_name = "ADDRESS")]
    to: String,
    /// A librdkafka setting for that log; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    to_kafka: Vec<String>,
    /// A file of such settings
    #[arg(long, value_name = "FILE")]
    to_kafka_file: Option<String>,
    /// Leave the cursors where they are
    #[arg(long)]
    no_commit: bool,
    #[command(flatten)]
    reading: Reading,
    /// The topic to copy to, which must exist
    #[arg(value_name = "TOPIC", help_heading = None)]
    to_topic: String,
    #[command(flatten)]
    flags: Flags<Forwarding>,
}

impl Copy {
    pub(super) fn run(self) -> Result<(), Failure> {
        let publishing = options(&self.flags)?;
        let place = Place { address: &self.to, settings: &self.to_kafka, file: self.to_kafka_file.as_deref() };
        let subscriber = self.reading.subscriber(Some(&self.subscription), Some(&place), || Ok(Options::new()))?;
        let destination = self.reading.address.open_at(&place, self.reading.address.place().is_lite())?;
        let publisher = destination.publisher(&self.to_topic, &publishing).map_err(usage)?;
        let copying = Options::new().with("commit", &(!self.no_commit).to_string())?;
        let copied = std::thread::scope(|scope| {
            let (_running, ended) = channel();
            // The copy can do without its progress report.
            _ = std::thread::Builder::new().spawn_scoped(scope, || show_progress(&subscriber, &publisher, ended));
            subscriber.copy_to(&publisher, &copying)
        });
        let Copied { read, written, .. } = copied.map_err(|error| {
            Failure::Failed(format!("{error}; messages written until then: {}", publisher.acknowledged()))
        })?;
        print_line(format_args!(r#"{{"read":{read},"written":{written}}}"#))
    }
}

fn show_progress(subscriber: &Subscriber, publisher: &Publisher, ended: Receiver<()>) {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} messages, {eta} left");
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let is_terminal = io::stderr().is_terminal();
    while ended.recv_timeout(if is_terminal { TERMINAL_PERIOD } else { REPORT_PERIOD })
        == Err(RecvTimeoutError::Timeout)
    {
        // The copy itself reports a source that cannot be reached.
        let Ok(statuses) = subscriber.status() else { continue };
        let (written, left) = (publisher.acknowledged(), statuses.iter().map(|status| status.backlog).sum::<u64>());
        bar.set_length(written + left);
        bar.set_position(written);
        if !is_terminal {
            tell(format_args!("{written} messages written, {left} left to read"));
        }
    }
}
