//! Compiles a plan into a list of operations for each kernel. All of it is safe code.

pub(super) mod arrow;
pub(super) mod slicer;
