//! Arrow to Avro: both writers get the same batches, and write to an output that keeps nothing.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io::{self, BufReader, Write};

use arrow_array::RecordBatch;
use arrow_avro::compression::CompressionCodec;
use arrow_avro::reader::{ReaderBuilder, read_header_info};
use arrow_avro::writer::WriterBuilder;
use arrow_avro::writer::format::AvroOcfFormat;

use crate::digest::Digest;
use crate::ours::Library;
use crate::{Request, Result};

/// The batches of a file, for each size that was asked for.
#[derive(Default)]
pub(crate) struct Input {
    path: String,
    schema: String,
    codec: &'static str,
    by_size: HashMap<usize, Vec<RecordBatch>>,
}

impl Input {
    pub(crate) fn load(&mut self, request: &Request) -> Result<()> {
        let open = || File::open(&request.path).map(BufReader::new);
        if self.path != request.path {
            let schema = read_header_info(open()?)?.writer_schema()?.json_string;
            let codec = if request.path.ends_with(".snappy.avro") { "snappy" } else { "null" };
            *self = Self { path: request.path.clone(), schema, codec, ..Self::default() };
        }
        if let Entry::Vacant(entry) = self.by_size.entry(rows_in_batch(request)?) {
            let reader = ReaderBuilder::new().with_batch_size(*entry.key()).build(open()?)?;
            entry.insert(reader.collect::<std::result::Result<_, _>>()?);
        }
        Ok(())
    }

    /// With a digest, the output is kept and read back.
    pub(crate) fn write(
        &self,
        ours: Option<&Library>,
        request: &Request,
        digest: Option<&mut Digest>,
    ) -> Result<usize> {
        let (batches, mut kept, mut nothing) = (&self.by_size[&rows_in_batch(request)?], Vec::new(), io::sink());
        let out: &mut dyn Write = if digest.is_some() { &mut kept } else { &mut nothing };
        match ours {
            Some(library) => {
                let pairs =
                    [(c"schema", &*self.schema), (c"codec", self.codec), (c"threads", &request.threads.to_string())];
                library.write(&pairs, batches, out)?;
            }
            None => self.by_peer(batches, out)?,
        }
        if let Some(digest) = digest {
            ReaderBuilder::new().build(&kept[..])?.try_for_each(|batch| batch.map(|batch| digest.add(&batch)))?;
        }
        Ok(batches.iter().map(RecordBatch::num_rows).sum())
    }

    fn by_peer(&self, batches: &[RecordBatch], out: &mut dyn Write) -> Result<()> {
        let builder = WriterBuilder::new(batches[0].schema().as_ref().clone());
        let builder = builder.with_compression((self.codec == "snappy").then_some(CompressionCodec::Snappy));
        let mut writer = builder.build::<_, AvroOcfFormat>(out)?;
        batches.iter().try_for_each(|batch| writer.write(batch))?;
        Ok(writer.finish()?)
    }
}

fn rows_in_batch(request: &Request) -> Result<usize> {
    Ok(request.batch_rows.ok_or("no batch size")?)
}
