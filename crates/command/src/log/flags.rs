//! The log's options as flags, and the arguments that say which log.

use std::path::Path;

use clap::Args;
use clap::error::{ContextKind, ContextValue, ErrorKind as Refusal};
use rangeio_avro::{DecoderOptions, ErrorKind, OptionInfo};
use rangeio_log::{Log, Options};

use crate::failure::Failure;
use crate::flags::{Flags, Offer, read_schema};
use crate::text_file::read_text;

/// Declares a choice of the options under some headings, less some keys.
macro_rules! offer {
    ($name:ident: $headings:expr, except $keys:expr) => {
        pub(super) struct $name;

        impl Offer for $name {
            fn options() -> impl Iterator<Item = &'static OptionInfo> {
                let left_out: &[&str] = &$keys;
                Options::all()
                    .iter()
                    .chain(DecoderOptions::all())
                    .filter(|option| $headings.contains(&option.heading) && !left_out.contains(&option.key))
            }

            fn is_common(option: &OptionInfo) -> bool {
                let is_rare = ["max_", "schema_registry_"].iter().any(|start| option.key.starts_with(start));
                match option.heading {
                    "Decoding" | "Schema registry" => !is_rare,
                    heading => !["Batching", "Pub/Sub Lite"].contains(&heading),
                }
            }
        }
    };
}

offer!(Connecting: ["Connecting"], except []);
offer!(Lite: ["Pub/Sub Lite"], except []);
offer!(Forwarding: ["Writing"], except ["add_uuids"]);
offer!(Publishing: ["Writing", "Batching"], except []);
offer!(PublishingRecords: ["Writing", "Batching"], except ["add_uuids"]);
offer!(Subscribing: ["Reading", "Deduplicating", "Batching"], except ["history"]);
offer!(Decoding: ["Decoding", "Schema registry"], except ["writer_schema"]);
offer!(Archiving: ["Decoding", "Schema registry"], except ["writer_schema", "decode_keys"]);
offer!(Importing: ["Importing", "Schema registry"], except []);
offer!(Exporting: ["Exporting"], except []);

pub(super) fn options<T>(flags: &Flags<T>) -> Result<Options, Failure> {
    with_flags(Options::new(), flags)
}

pub(super) fn with_flags<T>(options: Options, flags: &Flags<T>) -> Result<Options, Failure> {
    flags.given().try_fold(options, |options, (key, value)| match key {
        "schema" => options.with(key, &read_schema(value, &rangeio_avro::Options::new())?).map_err(usage),
        _ => options.with(key, value).map_err(usage),
    })
}

/// For calls whose only arguments come from the command line.
pub(super) fn usage(error: rangeio_avro::Error) -> Failure {
    let concerns_arguments = error.kind() == ErrorKind::InvalidArgument && error.path().is_none();
    if concerns_arguments { Failure::Usage(error.to_string()) } else { error.into() }
}

/// A stray argument is often a password that lost its `=` or its quotes, so clap must not repeat it.
pub(crate) fn without_strays(mut error: clap::Error) -> clap::Error {
    let (place, prefix) = match error.kind() {
        Refusal::UnknownArgument => (ContextKind::InvalidArg, "-"),
        Refusal::InvalidSubcommand => (ContextKind::InvalidSubcommand, ""),
        _ => return error,
    };
    let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_X".contains(&byte));
    if !error.get(place).is_some_and(|stray| stray.to_string().strip_prefix(prefix).is_some_and(is_word)) {
        error.insert(place, ContextValue::String("<hidden>".to_owned()));
        error.remove(ContextKind::Suggested);
    }
    error
}

#[derive(Args)]
#[command(next_help_heading = "Connecting")]
pub(super) struct Address {
    /// A file, kafka://HOST:PORT[,HOST:PORT...] or pubsublite://[HOST:PORT]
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
    #[command(flatten)]
    pub(super) lite: Flags<Lite>,
}

/// A log, and the Kafka settings that are meant for it.
pub(super) struct Place<'a> {
    pub(super) address: &'a str,
    pub(super) settings: &'a [String],
    pub(super) file: Option<&'a str>,
}

impl Place<'_> {
    pub(super) fn is_lite(&self) -> bool {
        self.address.split_once("://").is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("pubsublite"))
    }

    fn add_settings(&self, options: &mut Options) -> Result<(), Failure> {
        // The text is never repeated, since it may be a password.
        let mut set = |text: &str, place: String| {
            let (name, value) = text.split_once('=').ok_or(Failure::Usage(format!("{place}: expected NAME=VALUE")))?;
            let set = options.set(&format!("kafka.{}", name.trim()), value.trim());
            set.map_err(|error| Failure::Usage(format!("{place}: {error}")))
        };
        if let Some(path) = self.file {
            if path.contains(['=', '\n']) && !Path::new(path).exists() {
                return Err(Failure::Usage("the settings file does not exist; give its path, not its text".to_owned()));
            }
            for (number, line) in (1..).zip(read_text("settings", path)?.lines().map(str::trim)) {
                if !line.is_empty() && !line.starts_with('#') {
                    set(line, format!("{path}: line {number}"))?;
                }
            }
        }
        self.settings.iter().try_for_each(|setting| set(setting, "a Kafka setting".to_owned()))
    }
}

impl Address {
    pub(super) fn place(&self) -> Place<'_> {
        Place { address: &self.log, settings: &self.settings, file: self.kafka_file.as_deref() }
    }

    pub(super) fn open(&self) -> Result<Log, Failure> {
        self.open_at(&self.place(), false)
    }

    /// If Google's options have `another_use` in the command, they go only to a log on Pub/Sub Lite.
    pub(super) fn open_at(&self, place: &Place<'_>, another_use: bool) -> Result<Log, Failure> {
        let mut options = options(&self.flags)?;
        if place.is_lite() || !another_use {
            self.lite.given().try_for_each(|(key, value)| options.set(key, value)).map_err(usage)?;
        }
        place.add_settings(&mut options)?;
        Log::open(place.address, &options).map_err(usage)
    }
}
