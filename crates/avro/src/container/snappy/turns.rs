//! The loop in which a few blocks take turns, an element each.

use super::lane::{Halt, Lane};
use super::output::Output;
use crate::lanes::{LANES, each_lane};
use crate::processor::{Processor, with_build};

/// Appends the contents of up to `LANES` streams to `out`, within its capacity. Each has its stated size beside it.
/// Returns how many it has done before the first that a lane gave up on. `portable` rules out special instructions.
pub(super) fn decompress(streams: &[(&[u8], usize)], out: &mut Vec<u8>, portable: bool) -> usize {
    let mut spare = out.spare_capacity_mut();
    let start = |&(stream, size)| Lane::new(stream, Output::new(spare.split_off_mut(..size)?));
    let mut lanes: Vec<_> = streams.iter().take(LANES).map_while(start).collect();
    let (mut done, mut numbers) = (lanes.len(), Vec::from_iter(0..lanes.len()));
    // SAFETY: the build suits this processor.
    while let Some((lane, halt)) = with_build!(portable, Build => unsafe {
        (until_halt::<Build, LANES>(&mut lanes))
            .or_else(|| until_halt::<Build, 3>(&mut lanes))
            .or_else(|| until_halt::<Build, 2>(&mut lanes))
            .or_else(|| until_halt::<Build, 1>(&mut lanes))
    }) {
        match halt {
            Halt::Finished => {
                lanes.remove(lane);
                numbers.remove(lane);
            }
            Halt::GaveUp => {
                done = numbers[lane];
                lanes.truncate(lane);
            }
        }
    }
    // SAFETY: each of the first `done` lanes has filled its room, and the rooms follow each other.
    unsafe { out.set_len(out.len() + streams[..done].iter().map(|&(_, size)| size).sum::<usize>()) };
    done
}

/// Goes round until a lane halts, and returns which one and why. `None` if there are fewer than `N` lanes.
unsafe fn until_halt<P: Processor, const N: usize>(lanes: &mut [Lane<'_>]) -> Option<(usize, Halt)> {
    let lanes = lanes.first_chunk_mut::<N>()?;
    // SAFETY: the caller has a build that suits this processor.
    Some(unsafe {
        P::run(
            #[inline(always)]
            move || take_turns(lanes),
        )
    })
}

#[inline(always)]
fn take_turns<const N: usize>(lanes: &mut [Lane<'_>; N]) -> (usize, Halt) {
    loop {
        let (mut shortest, mut rounds, mut cursors) = (0, usize::MAX, [lanes[0].cursor(); N]);
        each_lane!(lane < N => {
            cursors[lane] = lanes[lane].cursor();
            (rounds, shortest) = (rounds, shortest).min((lanes[lane].quick_steps_left(), lane));
        });
        let stuck = 'rounds: {
            for _ in 0..rounds {
                // SAFETY: no lane has fewer steps left than there are rounds.
                each_lane!(lane < N => if !unsafe { lanes[lane].quick_step(&mut cursors[lane]) } {
                    break 'rounds Some(lane);
                });
            }
            (rounds == 0).then_some(shortest)
        };
        // SAFETY: each cursor is its lane's, and only quick steps have moved it.
        each_lane!(lane < N => unsafe { lanes[lane].move_to(cursors[lane]) });
        if let Some(lane) = stuck
            && let Err(halt) = lanes[lane].careful_step()
        {
            return (lane, halt);
        }
    }
}
