//! Output never depends on batch size, thread count or how much a read returns.

use fastrand::Rng;
use rangeio_avro::arrow_array::RecordBatch;
use rangeio_avro::{JsonStyle, Source};
use serde_json::{Value, json};

use crate::files::QUICK_CODECS;
use crate::shelf::Shelf;
use crate::support::{Container, json_records, long, sized};

const SCHEMA: &str = r#"{"type":"record","name":"R","fields":[{"name":"note","type":["null","string"]},
    {"name":"list","type":{"type":"array","items":"long"}},{"name":"flag","type":"boolean"}]}"#;

/// A file, and its records as JSON.
fn varied(rng: &mut Rng, name: usize) -> (Container, Vec<Value>) {
    let (mut file, mut records) = (Container::new(SCHEMA, rng.choice(QUICK_CODECS).unwrap()), Vec::new());
    for _ in 0..rng.usize(..8) {
        let (count, mut data) = (rng.u64(..20), Vec::new());
        for index in 0..count {
            let note = rng.bool().then(|| "é".repeat(rng.usize(..40)));
            let (list, flag) = ((0..rng.usize(..5)).map(|_| rng.i64(..)).collect::<Vec<_>>(), rng.bool());
            data.extend(note.as_ref().map_or(long(0), |note| [long(1), sized(note)].concat()));
            data.extend(list.iter().flat_map(|&item| [long(1), long(item)].concat()));
            data.extend([0, flag.into()]);
            records.push(json!({"note": note, "list": list, "flag": flag,
                "_file": name.to_string(), "_block_offset": file.size(), "_record_index": index}));
        }
        file = file.block(count, data);
    }
    (file, records)
}

fn single_rows(batches: &[RecordBatch]) -> Vec<RecordBatch> {
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1))).collect()
}

fn scanned(source: &Source) -> Vec<RecordBatch> {
    source.scan().unwrap().map(Result::unwrap).collect()
}

#[test]
fn batch_size_threads_and_short_reads_change_nothing() {
    let mut rng = Rng::with_seed(7);
    for round in 0..60 {
        let (files, records): (Vec<_>, Vec<_>) = (0..rng.usize(1..4)).map(|name| varied(&mut rng, name)).unzip();
        let (shelf, positions) = (Shelf::new(files), ("position_columns", "true"));
        let expected = single_rows(&scanned(&shelf.source(&[positions, ("threads", "1")])));
        let most_read = rng.choice([1, 1, 17, usize::MAX]).unwrap();
        let (rows, bytes, threads) = (rng.usize(1..40), 1 << rng.u32(..13), rng.u32(1..5));
        let source = shelf.on_read(move |_, _| Ok(most_read)).source(&[
            positions,
            ("batch_rows", &rows.to_string()),
            ("batch_bytes", &usize::to_string(&bytes)),
            ("threads", &threads.to_string()),
        ]);
        assert_eq!(json_records(&source, JsonStyle::Plain).unwrap(), records.concat(), "round {round}");
        let mut reader = source.reader().unwrap();
        for batches in [scanned(&source), std::iter::from_fn(|| reader.next_batch().unwrap()).collect()] {
            assert!(batches.iter().all(|batch| (1..=rows).contains(&batch.num_rows())));
            assert!(single_rows(&batches) == expected, "round {round}");
        }
        let lines = source.reader().unwrap().parse(|record| record.to_json(JsonStyle::Plain));
        let parsed: Vec<Value> = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert_eq!(parsed, records.concat(), "round {round}");
    }
}
