//! The log's options as flags, and the arguments that say which log.

use clap::Args;
use rangeio::log::{Log, Options};
use rangeio::{ErrorKind, OptionInfo};

use crate::failure::Failure;
use crate::flags::{Flags, Offer, read_text};

/// Declares a choice of the options under some headings, less some keys.
macro_rules! offer {
    ($name:ident: $headings:expr, except $keys:expr) => {
        pub(super) struct $name;

        impl Offer for $name {
            fn options() -> impl Iterator<Item = &'static OptionInfo> {
                let left_out: &[&str] = &$keys;
                Options::all()
                    .iter()
                    .filter(|option| $headings.contains(&option.topic) && !left_out.contains(&option.key))
            }

            fn is_common(option: &OptionInfo) -> bool {
                option.topic != "Batching"
            }
        }
    };
}

offer!(Connecting: ["Connecting"], except []);
offer!(Publishing: ["Writing", "Batching"], except []);
offer!(PublishingRecords: ["Writing", "Batching"], except ["add_uuids"]);
offer!(Subscribing: ["Reading", "Deduplicating", "Batching"], except []);
offer!(Importing: ["Importing"], except []);
offer!(Exporting: ["Exporting"], except []);

pub(super) fn options<T>(flags: &Flags<T>) -> Result<Options, Failure> {
    flags.given().try_fold(Options::new(), |options, (key, value)| options.with(key, value).map_err(usage))
}

/// For calls whose only arguments come from the command line.
pub(super) fn usage(error: rangeio::Error) -> Failure {
    let concerns_arguments = error.kind() == ErrorKind::InvalidArgument && error.path().is_none();
    if concerns_arguments { Failure::Usage(error.to_string()) } else { error.into() }
}

#[derive(Args)]
#[command(next_help_heading = "Connecting")]
pub(super) struct Address {
    /// A file, or kafka://HOST:PORT[,HOST:PORT...]
    #[arg(long, value_name = "ADDRESS", default_value = "rangeio.db")]
    log: String,
    /// A librdkafka setting; may be repeated
    #[arg(short = 'X', long = "kafka", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// A file of such settings, one on each line; the place for passwords
    #[arg(long, value_name = "FILE")]
    kafka_file: Option<String>,
    #[command(flatten)]
    pub(super) flags: Flags<Connecting>,
}

impl Address {
    pub(super) fn open(&self) -> Result<Log, Failure> {
        let mut options = options(&self.flags)?;
        // The text is never repeated, since it may be a password.
        let mut set = |text: &str, place: String| {
            let (name, value) = text.split_once('=').ok_or(Failure::Usage(format!("{place}: expected NAME=VALUE")))?;
            options.set(&format!("kafka.{}", name.trim()), value.trim()).map_err(usage)
        };
        if let Some(path) = &self.kafka_file {
            for (number, line) in (1..).zip(read_text("settings", path)?.lines().map(str::trim)) {
                if !line.is_empty() && !line.starts_with('#') {
                    set(line, format!("{path}: line {number}"))?;
                }
            }
        }
        self.settings.iter().try_for_each(|setting| set(setting, "--kafka".to_owned()))?;
        Log::open(&self.log, &options).map_err(usage)
    }
}
