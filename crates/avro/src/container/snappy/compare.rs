//! Holds both builds of the lanes against `snap`, for the unit tests and the fuzz target.

use super::turns::decompress;

const MAX_SIZE: usize = 1 << 20;

/// Decompresses up to four raw streams in every way, and panics if two ways disagree.
/// Returns how many are valid before the first that is not.
pub fn compare_snappy(streams: &[&[u8]]) -> usize {
    let size = |stream: &[u8]| snap::raw::decompress_len(stream).ok().filter(|&size| size <= MAX_SIZE);
    // Each stream has an allocation of its own, and the output has no spare byte, so a sanitizer sees any excess.
    let copies: Vec<Box<[u8]>> = streams.iter().map(|&stream| stream.into()).collect();
    let sized: Vec<_> = copies.iter().map_while(|stream| Some((&**stream, size(stream)?))).collect();
    let expected: Vec<_> =
        sized.iter().map_while(|(stream, _)| snap::raw::Decoder::new().decompress_vec(stream).ok()).collect();
    for portable in [true, false] {
        let mut out = Vec::with_capacity(sized.iter().map(|&(_, size)| size).sum());
        let done = decompress(&sized, &mut out, portable);
        assert!(done <= expected.len(), "a lane took a stream that snap refuses");
        assert!(out == expected[..done].concat(), "the lanes and snap give different bytes");
        assert_eq!(done, expected.len(), "a lane gave up on a stream that snap takes");
    }
    expected.len()
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Miri is thousands of times slower.
    const ROUNDS: usize = if cfg!(miri) { 2 } else { 400 };

    /// Elements of every kind, with distances that overlap their copy and that reach back to the first byte.
    fn stream(rng: &mut Rng) -> Vec<u8> {
        let (mut elements, mut size) = (Vec::new(), 0);
        for _ in 0..rng.usize(..if cfg!(miri) { 30 } else { 300 }) {
            let distance =
                [rng.usize(1..4), rng.usize(1..70), rng.usize(1..=size.max(1)), size][rng.usize(..4)].min(size);
            let (bytes, mut length) = ((distance as u32).to_le_bytes(), rng.usize(1..=64));
            match rng.u8(..8) {
                kind if kind < 3 || size == 0 => {
                    let stated_in = if length > 60 || kind == 0 { rng.usize(1..=4) } else { 0 };
                    length += if stated_in > 0 { rng.usize(..190) } else { 0 };
                    elements.push((if stated_in > 0 { 59 + stated_in } else { length - 1 } as u8) << 2);
                    elements.extend(&(length as u32 - 1).to_le_bytes()[..stated_in]);
                    elements.extend((0..length).map(|_| rng.u8(..)));
                }
                3 | 4 if distance < 2048 => {
                    length = rng.usize(4..12);
                    elements.extend([bytes[1] << 5 | (length as u8 - 4) << 2 | 1, bytes[0]]);
                }
                5 | 6 if distance < 1 << 16 => elements.extend([(length as u8 - 1) << 2 | 2, bytes[0], bytes[1]]),
                _ => elements.extend([(length as u8 - 1) << 2 | 3].into_iter().chain(bytes)),
            }
            size += length;
        }
        let padded_size = [size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8];
        [&padded_size[..], &elements].concat()
    }

    #[test]
    fn the_lanes_agree_with_snap_on_sound_and_damaged_streams() {
        let (mut rng, mut refused) = (Rng::with_seed(1), 0);
        let compare = |streams: &[Vec<u8>]| compare_snappy(&streams.iter().map(Vec::as_slice).collect::<Vec<_>>());
        for round in 0..ROUNDS {
            let mut streams: Vec<_> = (0..4 - round % 4).map(|_| stream(&mut rng)).collect();
            assert_eq!(compare(&streams), streams.len());
            let damaged = rng.choice(&mut streams).unwrap();
            let place = rng.usize(..damaged.len());
            if round % 3 == 0 {
                damaged.truncate(place);
            } else {
                damaged[place..].iter_mut().take(20).for_each(|byte| *byte = rng.u8(..));
            }
            refused += usize::from(compare(&streams) < streams.len());
        }
        assert!(refused > ROUNDS / 3, "{refused}");
    }
}
