//! Takes payloads one by one to checked Avro binary in a reader schema, for the outputs that are not Arrow.

use std::sync::Arc;

use super::call::Reports;
use super::common::Common;
use super::framing::Payload;
use super::writers::Writers;
use crate::decode::{Decoder, Output, RecordOutput, Refusal, Run};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, resolve};

/// A message that has been checked.
pub(super) struct Record<'a> {
    pub(super) writer: usize,
    pub(super) decoder: &'a Arc<Decoder>,
    pub(super) data: &'a [u8],
    pub(super) empty_items: u64,
}

pub(super) struct Records {
    output: RecordOutput,
    with_length: Bytes,
    /// By writer: those into its own schema, and those into the stream's.
    decoders: [Vec<Option<Arc<Decoder>>>; 2],
    options: Arc<ParsedOptions>,
}

impl Records {
    pub(super) fn new(options: &Arc<ParsedOptions>, budget: &Budget) -> Self {
        let (output, with_length) = (RecordOutput::new(budget), Bytes::new(budget));
        Self { output, with_length, decoders: Default::default(), options: options.clone() }
    }

    /// Gives `take` each message that is not skipped, and `None` for a tombstone. Without `common`, each keeps its own
    /// schema. If `take` fails, it must have kept nothing of the message.
    pub(super) fn each(
        &mut self,
        payloads: &[Payload<'_>],
        (writers, common, reports): (&mut Writers, Option<&Common>, &mut Reports),
        mut take: impl FnMut(Option<Record<'_>>) -> Result<()>,
    ) -> Result<()> {
        payloads.iter().enumerate().try_for_each(|(index, payload)| {
            self.check(payload, writers, common).and_then(&mut take).or_else(|error| reports.blame(index, error))
        })
    }

    fn check<'a>(
        &'a mut self,
        payload: &Payload<'a>,
        writers: &mut Writers,
        common: Option<&Common>,
    ) -> Result<Option<Record<'a>>> {
        let Some((writer, mut data)) = writers.identify(payload)? else { return Ok(None) };
        let (decoders, own) = (&mut self.decoders[usize::from(common.is_some())], &writers.all[writer]);
        decoders.resize(writers.all.len(), None);
        let decoder = match (&mut decoders[writer], common) {
            (Some(decoder), _) => decoder,
            (none, Some(common)) => none.insert(common.decoder_for(&own.known)?),
            (none, None) => {
                let plan =
                    resolve(own.known.schema.clone(), own.known.schema.clone(), ChosenBy::Caller, &self.options)?;
                none.insert(Arc::new(Decoder::new(plan, self.options.clone())))
            }
        };
        if own.lacks_length {
            self.with_length.clear();
            self.with_length.put_long(data.len() as i64)?;
            self.with_length.put(data)?;
            data = &self.with_length;
        }
        let mut run = Run { empty_items: decoder.walker().admit(1, data.len())?, ..Run::of_message(data.len()) };
        self.output.prepare(decoder, "")?;
        self.output.append(data, std::slice::from_mut(&mut run)).map_err(|refusal| match (refusal, common) {
            (Refusal::Failed(error), Some(common)) => common.advise(error),
            (Refusal::Failed(error), None) => error,
            (Refusal::Full, _) => Error::internal("an output refused one message"),
        })?;
        Ok(Some(Record { writer, decoder, data: self.output.data(data), empty_items: run.empty_items }))
    }
}
