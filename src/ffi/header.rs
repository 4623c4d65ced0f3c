//! A file's header and its list of blocks.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use super::call::{ErrorOut, advance, exclusive, free, produce, produce_or_end, required};
use super::error::Status;
use super::source::{SourceHandle, source_of};
use super::text::Bytes;
use rangeio_avro::Result;
use rangeio_avro::{BlockList, Header};

/// The header of a container file. Any threads may use it at once, and what it lends lives as long as it does.
pub struct HeaderHandle {
    header: Header,
    keys: Vec<String>,
}

/// The fixed parts of a header.
#[repr(C)]
pub struct HeaderInfo {
    /// The writer schema, as the file spells it.
    pub schema: Bytes,
    /// The codec's name, supported or not.
    pub codec: Bytes,
    pub sync_marker: [u8; 16],
    /// The header's length, which is the first block's offset.
    pub size: u64,
}

/// One entry of a header's metadata.
#[repr(C)]
pub struct Entry {
    pub key: Bytes,
    pub value: Bytes,
}

/// Reads the header of the source's one file.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_header_new(
    source: Option<&SourceHandle>,
    header: Option<&mut MaybeUninit<Box<HeaderHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(header, error, || {
        let header = source_of(source)?.header()?;
        Ok(Box::new(HeaderHandle { keys: header.metadata().keys().cloned().collect(), header }))
    })
}

/// The schema, codec, sync marker and size.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_header_info(
    header: Option<&HeaderHandle>,
    info: Option<&mut MaybeUninit<HeaderInfo>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(info, error, || {
        let header = &required(header, "the header")?.header;
        let (schema, codec) = (Bytes::of(header.schema()), Bytes::of(header.codec()));
        Ok(HeaderInfo { schema, codec, sync_marker: header.sync_marker(), size: header.size() })
    })
}

/// The metadata entry at `index` in key order, or RANGEIO_END.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_header_entry(
    header: Option<&HeaderHandle>,
    index: usize,
    entry: Option<&mut MaybeUninit<Entry>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(entry, error, || {
        let HeaderHandle { header, keys } = required(header, "the header")?;
        Ok(keys.get(index).map(|key| Entry { key: Bytes::of(key), value: Bytes::of(&header.metadata()[key]) }))
    })
}

/// Frees a header.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_header_free(header: Option<Box<HeaderHandle>>) {
    free(header);
}

/// Lists a file's blocks without reading their payloads. One thread uses it at a time.
pub struct BlocksHandle(Mutex<Result<BlockList>>);

/// Where a block is stored.
#[repr(C)]
pub struct BlockInfo {
    /// The first byte of the block, just after the preceding sync marker.
    pub offset: u64,
    pub records: u64,
    /// The full stored size: count, length, payload and sync marker.
    pub bytes: u64,
}

/// Starts on the blocks that the source owns in its one file.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_blocks_new(
    source: Option<&SourceHandle>,
    blocks: Option<&mut MaybeUninit<Box<BlocksHandle>>>,
    error: ErrorOut<'_>,
) -> Status {
    produce(blocks, error, || Ok(Box::new(BlocksHandle(Mutex::new(Ok(source_of(source)?.blocks()?))))))
}

/// The next block, or RANGEIO_END. After an error it gives only that error.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_blocks_next(
    blocks: Option<&BlocksHandle>,
    block: Option<&mut MaybeUninit<BlockInfo>>,
    error: ErrorOut<'_>,
) -> Status {
    produce_or_end(block, error, || {
        let next = advance(&mut *exclusive(&required(blocks, "the list of blocks")?.0, "list of blocks")?)?;
        Ok(next.map(|block| BlockInfo { offset: block.offset, records: block.records, bytes: block.bytes }))
    })
}

/// Frees a list of blocks.
#[unsafe(no_mangle)]
pub extern "C" fn rangeio_blocks_free(blocks: Option<Box<BlocksHandle>>) {
    free(blocks);
}
