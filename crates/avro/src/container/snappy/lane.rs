//! The decompression of one block, which is a series of literals and copies, each of which starts with a tag byte.

use std::hint::select_unpredictable;

use super::output::{MOVE, Output, repeat};
use crate::lanes::{move_fixed, unlikely};

const LITERAL: u8 = 0;
const NEAR_COPY: u8 = 1;
const COPY: u8 = 2;
/// A tag holds a literal's length up to this. Above it, it says how many bytes the length has.
const MAX_SHORT_LITERAL: usize = 60;
/// The most that a quick step reads or gives.
const MAX_STEP: usize = 2 * MOVE;

/// What a tag means to a quick step. The distance is the two bytes after the tag, masked, plus `distance`.
///
/// A literal's distance is its length, which passes the checks of a copy. Rare tags have a distance of zero.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Tag {
    mask: u16,
    distance: u16,
    length: u8,
    /// The element's size in the input.
    size: u8,
}

static TAGS: [Tag; 256] = {
    let mut tags = [Tag { mask: 0, distance: 0, length: 1, size: 0 }; 256];
    let mut tag = 0;
    while tag < 256 {
        let upper = tag as u8 >> 2;
        tags[tag] = match tag as u8 & 3 {
            LITERAL if (upper as usize) < MAX_SHORT_LITERAL => {
                Tag { mask: 0, distance: upper as u16 + 1, length: upper + 1, size: upper + 2 }
            }
            NEAR_COPY => Tag { mask: 0xff, distance: (upper as u16 >> 3) << 8, length: (upper & 7) + 4, size: 2 },
            COPY => Tag { mask: 0xffff, distance: 0, length: upper + 1, size: 3 },
            _ => tags[tag],
        };
        tag += 1;
    }
    tags
};

/// Why a lane takes no further step.
pub(super) enum Halt {
    Finished,
    GaveUp,
}

/// The places in the input and the output, which quick steps keep in registers.
pub(super) type Cursor = (*const u8, *mut u8);

/// Its methods are inlined, so that they are compiled for each build.
pub(super) struct Lane<'a> {
    /// What is left of the elements.
    input: &'a [u8],
    output: Output<'a>,
}

impl<'a> Lane<'a> {
    /// The stream starts with the size of `output`, at seven bits a byte.
    pub(super) fn new(stream: &'a [u8], output: Output<'a>) -> Option<Self> {
        Some(Self { input: &stream[stream.iter().position(|&byte| byte < 0x80)? + 1..], output })
    }

    #[inline(always)]
    pub(super) fn cursor(&self) -> Cursor {
        (self.input.as_ptr(), self.output.at)
    }

    /// # Safety
    /// The cursor is this lane's, and only quick steps have moved it.
    #[inline(always)]
    pub(super) unsafe fn move_to(&mut self, (read, write): Cursor) {
        (self.input, self.output.at) = (&self.input[read.addr() - self.input.as_ptr().addr()..], write);
    }

    /// How many quick steps the input and the room allow, whatever the data.
    #[inline(always)]
    pub(super) fn quick_steps_left(&self) -> usize {
        self.input.len().min(self.output.free()).saturating_sub(MOVE) / MAX_STEP
    }

    #[inline(always)]
    fn number<const BYTES: usize>(&mut self) -> Option<usize> {
        let (mut word, bytes) = ([0; 4], self.input.split_off(..BYTES)?);
        word[..BYTES].copy_from_slice(bytes);
        Some(u32::from_le_bytes(word) as usize)
    }

    #[inline(always)]
    fn element(&mut self, tag: u8) -> Option<()> {
        let upper = usize::from(tag >> 2);
        let (distance, length) = match tag & 3 {
            LITERAL => {
                let last = match upper.checked_sub(MAX_SHORT_LITERAL) {
                    None => upper,
                    Some(0) => self.number::<1>()?,
                    Some(1) => self.number::<2>()?,
                    Some(2) => self.number::<3>()?,
                    Some(_) => self.number::<4>()?,
                };
                return self.output.put(self.input.split_off(..last.checked_add(1)?)?);
            }
            NEAR_COPY => (upper >> 3 << 8 | self.number::<1>()?, (upper & 7) + 4),
            COPY => (self.number::<2>()?, upper + 1),
            _ => (self.number::<4>()?, upper + 1),
        };
        self.output.repeat(distance, length)
    }

    /// Takes one element, with no branch on whether it is a literal or a copy. False if it needs a careful step.
    ///
    /// # Safety
    /// The cursor is this lane's, and it has a quick step left.
    #[inline(always)]
    pub(super) unsafe fn quick_step(&self, (read, write): &mut Cursor) -> bool {
        // SAFETY: both sides have `MAX_STEP` and `MOVE` more, and no length or size in the table is above `MAX_STEP`.
        // A copy starts within what was written.
        unsafe {
            let byte = read.read();
            let tag = &TAGS[usize::from(byte)];
            let trailer = u16::from_le(read.add(1).cast::<u16>().read_unaligned());
            let (distance, length) = (usize::from(trailer & tag.mask | tag.distance), usize::from(tag.length));
            let Some(earlier) = self.output.before(*write, distance) else {
                unlikely();
                return false;
            };
            let from = select_unpredictable(byte & 3 == LITERAL, read.add(1), earlier);
            move_fixed::<MOVE>(from, *write);
            if distance < length {
                unlikely();
                if distance == 0 {
                    return false;
                }
                repeat(*write, distance, length);
            } else if length > MOVE {
                unlikely();
                move_fixed::<MOVE>(from.add(MOVE), write.add(MOVE));
            }
            (*read, *write) = (read.add(tag.size.into()), write.add(length));
        }
        true
    }

    /// Takes an element of any kind, with every access checked.
    #[inline(always)]
    pub(super) fn careful_step(&mut self) -> Result<(), Halt> {
        match self.input.split_off_first() {
            Some(&tag) => self.element(tag).ok_or(Halt::GaveUp),
            None if self.output.free() == 0 => Err(Halt::Finished),
            None => Err(Halt::GaveUp),
        }
    }
}
