//! `rangeio log export`

use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use clap::Args;
use rangeio_log::Exported;

use super::flags::{Archiving, Exporting, options};
use super::reading::{Reading, tell_damage};
use crate::failure::{Failure, Outcome};
use crate::flags::Flags;
use crate::stdout::print_line;

const REPORT_PERIOD: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(crate) struct Export {
    subscription: String,
    /// A local folder, which is created if need be
    folder: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    flags: Flags<Exporting>,
    #[command(flatten)]
    decoding: Flags<Archiving>,
}

impl Export {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let exporting = options(&self.flags)?;
        let subscriber = &*self.reading.subscriber(Some(&self.subscription), None, || options(&self.decoding))?;
        let mut skipped = 0;
        let exported = thread::scope(|scope| {
            let ((_running, ended), skipped) = (channel::<()>(), &mut skipped);
            // Without it, the reports wait for the end.
            _ = thread::Builder::new().spawn_scoped(scope, move || {
                while ended.recv_timeout(REPORT_PERIOD) == Err(RecvTimeoutError::Timeout) {
                    *skipped += tell_damage(subscriber);
                }
            });
            subscriber.export(&self.folder, &exporting)
        });
        skipped += tell_damage(subscriber);
        let (Exported { files, messages, tombstones, .. }, decodes) = (exported?, self.decoding.is_true("decode"));
        let aside = if decodes { format!(r#","tombstones":{tombstones},"damaged":{skipped}"#) } else { String::new() };
        print_line(format_args!(r#"{{"files":{files},"messages":{messages}{aside}}}"#))?;
        Ok(if skipped == 0 { Outcome::Done } else { Outcome::DamageSkipped })
    }
}
