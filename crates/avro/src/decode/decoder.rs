//! All that is needed to decode the blocks of one writer schema.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::Walker;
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

    pub(crate) fn walker(&self) -> Walker<'_> {
        Walker::new(&self.plan, &self.options)
    }
}
