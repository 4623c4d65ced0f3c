//! `rangeio log import`

use std::path::PathBuf;

use clap::Args;
use rangeio_avro::OptionInfo;

use super::flags::{Address, Importing, PublishingRecords, options, usage};
use crate::failure::{Failure, Outcome, tell};
use crate::flags::{Flags, Offer};
use crate::stdout::print_line;

/// Those that bear on single records, and whose names the log does not use.
struct FileOptions;

impl Offer for FileOptions {
    fn options() -> impl Iterator<Item = &'static OptionInfo> {
        let is_free = |key: &str| rangeio_log::Options::all().iter().all(|option| option.key != key);
        let is_for_records = |key: &str| !["threads", "min_bundle_size", "batch_rows"].contains(&key);
        rangeio_avro::Options::all().iter().filter(move |option| is_free(option.key) && is_for_records(option.key))
    }

    fn is_common(_: &OptionInfo) -> bool {
        false
    }
}

fn is_file_option(key: &str) -> bool {
    rangeio_avro::Options::all().iter().any(|option| option.key == key)
}

#[derive(Args)]
pub(crate) struct Import {
    /// Files, folders, globs or URLs
    #[arg(required = true, value_name = "SOURCE")]
    locations: Vec<PathBuf>,
    topic: String,
    #[command(flatten)]
    flags: Flags<Importing>,
    #[command(flatten)]
    publishing: Flags<PublishingRecords>,
    #[command(flatten)]
    address: Address,
    #[command(flatten)]
    files: Flags<FileOptions>,
}

impl Import {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let (importing, publishing) = (options(&self.flags)?, options(&self.publishing)?);
        // Options that both have, such as Google's credentials, go to the files, and to a log that takes them.
        let shared = self.address.flags.given().chain(self.address.lite.given()).filter(|(key, _)| is_file_option(key));
        let files = shared.fold(self.files, |files, (key, value)| files.or(key, value));
        let mut reader = files.source(&self.locations, None)?.reader()?;
        let publisher =
            self.address.open_at(&self.address.place(), true)?.publisher(&self.topic, &publishing).map_err(usage)?;
        let imported = publisher.import(&mut reader, &importing);
        let damage = reader.control().damage();
        damage.iter().for_each(tell);
        print_line(format_args!(r#"{{"messages":{}}}"#, imported?))?;
        Ok(if damage.is_empty() { Outcome::Done } else { Outcome::DamageSkipped })
    }
}
