//! `rangeio schema`

use std::path::PathBuf;

use clap::Args;

use crate::failure::{Failure, Outcome, tell};
use crate::flags::Flags;
use crate::stdout::print_line;

#[derive(Args)]
pub(crate) struct Schema {
    /// Files, folders or globs; - for standard input
    #[arg(required = true, value_name = "SOURCE")]
    locations: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Schema {
    pub(crate) fn run(self) -> Result<Outcome, Failure> {
        let source = self.flags.source(&self.locations, None)?;
        print_line(source.avro_schema()?)?;
        match source.files_that_differ() {
            Ok(None) => {}
            Ok(Some([first, other])) => tell(format_args!(
                "the files' schemas differ: this is that of {first}, and {other} has another; \
                 --merge-schemas prints one for all, if they can be merged"
            )),
            Err(error) => tell(format_args!("this is the first file's schema, and the others may differ: {error}")),
        }
        Ok(Outcome::Done)
    }
}
