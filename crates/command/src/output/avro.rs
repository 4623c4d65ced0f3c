//! Avro, with the schema, codec and metadata of its inputs.

use std::collections::{BTreeMap, BTreeSet};

use arrow_array::RecordBatch;
use rangeio_avro::{Codec, Source, Writer, WriterOptions};

use super::parts::Parts;
use super::rows::Rows;
use super::totals::Totals;
use super::transfer::Transfer;
use crate::failure::{Failure, tell};

pub(super) fn write(transfer: &Transfer<'_>, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let source = transfer.source.pin_schema()?;
    source.check_added_columns().map_err(|error| Failure::Usage(error.to_string()))?;
    let (mut options, disputed_keys) = inherited(&source)?;
    options = transfer.settings.codec.into_iter().fold(options, WriterOptions::codec).threads(transfer.threads);
    let mut writer = Writer::to(parts, &options)?;
    let totals = match transfer.limit {
        None => transfer.each(source.scan_chunks(&options)?, |chunks, _| Ok(writer.write_chunks(&chunks)?)),
        Some(limit) => first_records(&source, limit, &mut writer),
    }?;
    writer.finish()?;
    Ok(Totals { disputed_keys, ..totals })
}

/// With the schema that the columns' types give.
pub(super) fn write_rows(input: &dyn Rows, parts: &mut Parts<'_>) -> Result<Totals, Failure> {
    let options = input.settings().codec.into_iter().fold(WriterOptions::new(), WriterOptions::codec);
    let mut writer = Writer::to(parts, &options)?;
    writer.write_batch(&RecordBatch::new_empty(input.arrow_schema()?))?;
    let totals = input.batches(input.threads(), &mut |batch, rows| Ok(writer.write_batch(&batch.slice(0, rows))?))?;
    writer.finish()?;
    Ok(totals)
}

/// The options that keep what the files' headers say, and the keys of the entries on which they disagree.
fn inherited(source: &Source) -> Result<(WriterOptions, Vec<String>), Failure> {
    let (mut schema, mut codecs) = (source.avro_schema()?, BTreeMap::<String, u64>::new());
    let (mut metadata, mut disputed) = (BTreeMap::new(), BTreeSet::new());
    for next in source.headers()? {
        let (file, header) = next?;
        if codecs.is_empty() && source.reprinted(header.schema())? == schema {
            header.schema().clone_into(&mut schema);
        }
        let bytes = codecs.entry(header.codec().to_owned()).or_default();
        *bytes = bytes.saturating_add(file.size);
        for (key, value) in header.metadata().iter().filter(|(key, _)| !key.starts_with("avro.")) {
            if metadata.entry(key.clone()).or_insert_with(|| value.clone()) != value {
                disputed.insert(key.clone());
            }
        }
    }
    let commonest = codecs.iter().max_by_key(|(_, bytes)| **bytes).and_then(|(name, _)| Codec::named(name));
    let options = commonest.into_iter().fold(WriterOptions::new().inherited_schema(&schema), WriterOptions::codec);
    let agreed = metadata.into_iter().filter(|(key, _)| !disputed.contains(key));
    let options = agreed.fold(options, |options, (key, value)| options.metadata(&key, value));
    Ok((options, disputed.into_iter().collect()))
}

fn first_records(source: &Source, limit: u64, writer: &mut Writer<'_>) -> Result<Totals, Failure> {
    let (mut reader, mut rows) = (source.reader()?, 0);
    let mut copy = || {
        while rows < limit
            && let Some(record) = reader.next_record()?
        {
            writer.write_records(record.data(), 1)?;
            rows += 1;
        }
        Ok::<_, Failure>(())
    };
    let (copied, damage) = (copy(), reader.control().damage());
    damage.iter().for_each(tell);
    copied.map(|()| Totals { rows, damaged_ranges: damage.len(), ..Totals::default() })
}
