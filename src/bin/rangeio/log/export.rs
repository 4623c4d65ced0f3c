//! `rangeio log export`

use std::path::PathBuf;

use clap::Args;
use rangeio::log::Exported;

use super::flags::{Exporting, options};
use super::read::Reading;
use crate::failure::Failure;
use crate::flags::Flags;
use crate::stdout::print_line;

#[derive(Args)]
pub(crate) struct Export {
    #[command(flatten)]
    reading: Reading,
    /// A local folder, which is created if need be
    #[arg(help_heading = None)]
    folder: PathBuf,
    #[command(flatten)]
    flags: Flags<Exporting>,
}

impl Export {
    pub(super) fn run(self) -> Result<(), Failure> {
        let options = options(&self.flags)?;
        let Exported { files, messages, .. } = self.reading.subscriber(None)?.export(&self.folder, &options)?;
        print_line(format_args!(r#"{{"files":{files},"messages":{messages}}}"#))
    }
}
