//! arrow-avro.

use std::fs::File;
use std::io::BufReader;

use arrow_avro::reader::ReaderBuilder;

use crate::digest::Digest;
use crate::{Request, Result};

const READ_BYTES: usize = 256 << 10;

pub(crate) fn read(request: &Request, mut digest: Option<&mut Digest>) -> Result<usize> {
    let open = || File::open(&request.path).map(|file| BufReader::with_capacity(READ_BYTES, file));
    let mut builder = ReaderBuilder::new().with_batch_size(request.batch_rows.ok_or("no batch size")?);
    if let Some(columns) = &request.columns {
        let schema = ReaderBuilder::new().build(open()?)?.schema();
        let indices = columns.split(',').map(|name| schema.index_of(name));
        builder = builder.with_projection(indices.collect::<std::result::Result<_, _>>()?);
    }
    let mut rows = 0;
    for batch in builder.build(open()?)? {
        let batch = std::hint::black_box(batch?);
        rows += batch.num_rows();
        digest.iter_mut().for_each(|digest| digest.add(&batch));
    }
    Ok(rows)
}
