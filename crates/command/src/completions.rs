//! `rangeio completions`

use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::failure::{Failure, Outcome};
use crate::stdout::Output;

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, mut command: Command) -> Result<Outcome, Failure> {
        // The generator panics if a write fails.
        let (mut script, mut output) = (Vec::new(), Output::standard()?);
        clap_complete::generate(self.shell, &mut command, "rangeio", &mut script);
        output.writer.write_all(&script)?;
        output.finish().map(|()| Outcome::Done)
    }
}
