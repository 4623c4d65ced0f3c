//! The build for x86-64 processors that have AVX2 and BMI2.

use std::arch::x86_64::*;

use super::steps::{Portable, Processor};
use crate::varint::STOP_BITS;

/// Only for use where [`has_fast_avx2`] holds.
pub(crate) struct Avx2;

impl Processor for Avx2 {
    #[inline(never)]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    unsafe fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    unsafe fn compact(word: u64) -> u64 {
        // SAFETY: the processor was checked.
        unsafe { _pext_u64(word, !STOP_BITS) }
    }

    #[inline(always)]
    unsafe fn top_bits(start: *const u8) -> u64 {
        // SAFETY: the processor was checked, and 64 bytes can be read.
        unsafe {
            let low = _mm256_movemask_epi8(_mm256_loadu_si256(start.cast())) as u32;
            let high = _mm256_movemask_epi8(_mm256_loadu_si256(start.add(32).cast())) as u32;
            u64::from(high) << 32 | u64::from(low)
        }
    }

    #[inline(always)]
    unsafe fn is_short_ascii(start: *const u8, length: usize) -> bool {
        // SAFETY: the caller's promise is the same.
        unsafe { _bzhi_u64(Self::top_bits(start), length as u32) == 0 }
    }

    #[inline(always)]
    unsafe fn nonzero(lengths: &[u32; 8]) -> u8 {
        // SAFETY: the processor was checked, and the array is one vector.
        unsafe {
            let zeros = _mm256_cmpeq_epi32(_mm256_loadu_si256(lengths.as_ptr().cast()), _mm256_setzero_si256());
            !_mm256_movemask_ps(_mm256_castsi256_ps(zeros)) as u8
        }
    }

    #[inline(always)]
    unsafe fn write_ends(lengths: &[u32], start: u32, ends: *mut u32) {
        let (eights, rest) = lengths.as_chunks::<8>();
        // SAFETY: the processor was checked, and the caller has room for an end per length.
        unsafe {
            let mut start = _mm256_set1_epi32(start as i32);
            for (index, eight) in eights.iter().enumerate() {
                // Running totals within each half, and then the lower half's total is added to the upper half.
                let mut sums = _mm256_loadu_si256(eight.as_ptr().cast());
                sums = _mm256_add_epi32(sums, _mm256_slli_si256::<4>(sums));
                sums = _mm256_add_epi32(sums, _mm256_slli_si256::<8>(sums));
                let halves = _mm256_shuffle_epi32::<0xff>(sums);
                let swapped = _mm256_permute2x128_si256::<0x01>(halves, halves);
                sums = _mm256_add_epi32(sums, _mm256_blend_epi32::<0x0f>(swapped, _mm256_setzero_si256()));
                _mm256_storeu_si256(ends.add(8 * index).cast(), _mm256_add_epi32(start, sums));
                start = _mm256_add_epi32(start, _mm256_add_epi32(halves, swapped));
            }
            Portable::write_ends(rest, _mm256_cvtsi256_si32(start) as u32, ends.add(8 * eights.len()));
        }
    }
}

/// Whether this processor has AVX2, BMI2, and a `pext` that is not microcode (as AMD's was before Zen 3).
pub(crate) fn has_fast_avx2() -> bool {
    const ZEN_3_FAMILY: u32 = 0x19;
    if cfg!(miri) {
        // Miri has no `cpuid`.
        return cfg!(all(target_feature = "avx2", target_feature = "bmi1", target_feature = "bmi2"));
    }
    static ANSWER: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        #[allow(unused_unsafe, reason = "`__cpuid` is unsafe before Rust 1.94")]
        // SAFETY: every x86-64 processor has the instruction, and these two leaves.
        let (vendor, signature) = unsafe { (__cpuid(0).ebx, __cpuid(1).eax) };
        let is_intel = vendor.to_le_bytes() == *b"Genu";
        let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
        let has_bmi = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        let has_vectors = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        has_bmi && has_vectors && (is_intel || family >= ZEN_3_FAMILY)
    });
    *ANSWER
}
