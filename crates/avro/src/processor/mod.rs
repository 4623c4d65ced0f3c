//! The two builds of each unsafe loop, and the choice between them.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod steps;

#[cfg(target_arch = "x86_64")]
pub(crate) use self::avx2::{Avx2, has_fast_avx2};
pub(crate) use self::steps::{Portable, Processor, low_bits};

/// Evaluates `$work` with `$build` as the best build for this processor, or as the portable one if that is asked for.
macro_rules! with_build {
    ($portable:expr, $build:ident => $work:expr) => {
        match $portable {
            #[cfg(target_arch = "x86_64")]
            false if $crate::processor::has_fast_avx2() => {
                type $build = $crate::processor::Avx2;
                $work
            }
            _ => {
                type $build = $crate::processor::Portable;
                $work
            }
        }
    };
}
pub(crate) use with_build;
