//! All that is needed to decode the blocks of one writer schema.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::Walker;
use super::input::Input;
use super::program::{arrow, slicer};
use crate::error::Result;
use crate::options::ParsedOptions;
use crate::schema::Plan;

/// A plan, with what is compiled from it on first use.
pub(crate) struct Decoder {
    pub(crate) plan: Plan,
    pub(crate) options: Arc<ParsedOptions>,
    program: OnceCell<Arc<arrow::Program>>,
    slicer: OnceCell<Option<slicer::Program>>,
}

impl Decoder {
    pub(crate) fn new(plan: Plan, options: Arc<ParsedOptions>) -> Self {
        Self { plan, options, program: OnceCell::new(), slicer: OnceCell::new() }
    }

    pub(super) fn program(&self) -> Result<Arc<arrow::Program>> {
        self.program.get_or_try_init(|| arrow::Program::compile(&self.plan, &self.options).map(Arc::new)).cloned()
    }

    pub(super) fn slicer(&self) -> Option<&slicer::Program> {
        self.slicer.get_or_init(|| slicer::Program::compile(&self.plan, &self.options)).as_ref()
    }

    /// Checks that `data` is exactly `count` records, and passes each on with its number of values that take no bytes.
    pub(crate) fn check_records(
        &self,
        data: &[u8],
        count: u64,
        mut take: impl FnMut(&[u8], u64) -> Result<()>,
    ) -> Result<()> {
        let (mut walker, mut input) = (self.walker(), Input(data));
        for index in 0..count {
            let before = input;
            let checked = walker.admit(1, input.0.len()).and_then(|_| walker.record(&mut input, &mut ()));
            checked.map_err(|error| error.in_record(index))?;
            take(input.since(before), walker.empty_items)?;
        }
        walker.admit(0, input.0.len()).map(drop)
    }

    pub(crate) fn walker(&self) -> Walker<'_> {
        Walker::new(&self.plan, &self.options)
    }
}
