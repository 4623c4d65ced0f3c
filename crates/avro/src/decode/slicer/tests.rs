//! On both kinds of processor, the slicer accepts sound blocks, and only what the walker reads the same.

use crate::decode::compare::Comparison;
use crate::varint;

const FIELDS: [(&str, &str); 7] = [
    ("long", r#""long""#),
    ("int", r#"["int", "null"]"#),
    ("text", r#"["null", "string"]"#),
    ("either", r#"["boolean", {"type": "enum", "name": "E", "symbols": ["A", "B"]}]"#),
    ("map", r#"{"type": "map", "values": {"type": "array", "items": "float"}}"#),
    ("fixed", r#"{"type": "fixed", "name": "F", "size": 40}"#),
    ("inner", r#"{"type": "record", "name": "I", "fields": [{"name": "flag", "type": ["null", "boolean"]}]}"#),
];

fn write_record(rng: &mut fastrand::Rng, out: &mut Vec<u8>) {
    let longs = |values: &[i64], out: &mut Vec<u8>| values.iter().for_each(|&value| varint::write(value, out));
    let letter = |rng: &mut fastrand::Rng| if rng.u8(..) < 4 { 'é' } else { rng.alphabetic() };
    let text: String = (0..rng.usize(..80)).map(|_| letter(rng)).collect();
    longs(&[rng.i64(..) >> rng.u32(..64), 0, rng.i32(..).into(), 1, text.len() as i64], out);
    out.extend(text.bytes());
    longs(if rng.bool() { &[0, 0] } else { &[1, 1] }, out);
    out.extend(if rng.bool() { &b"\0"[..] } else { b"\x02\x02k\x0412345678\0\0" });
    out.extend([7; 40]);
    out.extend(if rng.bool() { &b"\0"[..] } else { b"\x02\x01" });
}

/// A reader of all fields, or of some in any order, with a default and a field made nullable.
fn random_comparison(rng: &mut fastrand::Rng) -> Comparison {
    let record = |fields: &[(&str, &str)]| {
        let fields: Vec<_> =
            fields.iter().map(|(name, type_)| format!(r#"{{"name": "{name}", "type": {type_}}}"#)).collect();
        format!(r#"{{"type": "record", "name": "R", "fields": [{}]}}"#, fields.join(","))
    };
    let mut wanted = FIELDS.to_vec();
    if rng.u8(..4) > 0 {
        wanted[0].1 = r#"["null", "long"]"#;
        wanted.push(("new", r#""string", "default": "none""#));
        wanted.retain(|_| rng.u8(..3) > 0);
        if rng.bool() {
            rng.shuffle(&mut wanted);
        }
    }
    Comparison::new(&record(&FIELDS), &record(&wanted)).unwrap()
}

#[test]
fn the_slicer_agrees_with_the_walker() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..300 {
        let (comparison, mut blocks) = (random_comparison(&mut rng), Vec::new());
        for _ in 0..rng.u64(1..10) {
            let (count, mut data) = (rng.u64(..6), Vec::new());
            (0..count).for_each(|_| write_record(&mut rng, &mut data));
            blocks.push((count, data));
        }
        assert!(comparison.run(&blocks).slicer);
        for _ in 0..3 {
            let (_, data) = rng.choice(&mut blocks).unwrap();
            if let Some(place) = rng.choice(0..data.len()) {
                data[place] = rng.u8(..);
            }
            refused += usize::from(!comparison.run(&blocks).slicer);
        }
    }
    assert!(refused > 100);
}

#[test]
fn lists_of_numbers_are_sliced_as_the_walker_reads_them() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for item in ["int", "long", "float", "double"] {
        let schema = format!(r#"{{"type": "array", "items": "{item}"}}"#);
        let comparison = Comparison::new(&schema, &schema).unwrap();
        for _ in 0..100 {
            let mut data = Vec::new();
            for count in [rng.i64(1..10), rng.i64(1..100), 0] {
                varint::write(count, &mut data);
                (0..count).for_each(|_| match item {
                    "int" => varint::write((rng.i32(..) >> rng.u32(..32)).into(), &mut data),
                    "long" => varint::write(rng.i64(..) >> rng.u32(..64), &mut data),
                    "float" => data.extend(rng.f32().to_le_bytes()),
                    _ => data.extend(rng.f64().to_le_bytes()),
                });
            }
            assert!(comparison.run(&vec![(1, data.clone()); rng.usize(1..6)]).slicer);
            assert!(!comparison.run(&[(1, data[..rng.usize(1..data.len())].to_vec())]).slicer);
            // Integers run together, and become too large or too long.
            let start = rng.usize(..data.len());
            data[start..].iter_mut().take(rng.usize(1..80)).for_each(|byte| *byte |= 0x80);
            refused += usize::from(!comparison.run(&[(1, data)]).slicer);
        }
    }
    assert!(refused > 100);
}
