//! Every public Rust item with its type. It stops compiling when one changes.

#![allow(dead_code, clippy::type_complexity)]

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::io;
use std::ops::{Deref, Range};
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rangeio::apache_avro::types::Value;
use rangeio::arrow_array::RecordBatch;
use rangeio::arrow_schema::SchemaRef;
use rangeio::log::{self, *};
use rangeio::{Options, *};

macro_rules! have_types {
    ($($item:expr => $type:ty;)*) => { $(let _: $type = $item;)* };
}

macro_rules! implement {
    ($($($type:ty),+ => ($($bounds:tt)+);)*) => {
        $({
            fn check<T: $($bounds)+>() {}
            $(check::<$type>();)+
        })*
    };
}

fn traits() {
    implement! {
        Source, Options, log::Options, Error, Control, ScanControl, Log, Message, Received => (Clone + Send + Sync);
        Source, Options, log::Options, Error, Damage, Header, Progress => (Clone + Debug);
        Publisher, Subscriber, MessageBatch => (Send + Sync);
        Reader, Scan<RecordBatch>, BlockList => (Send);
        Source, Damage => (Display);
        Error => (std::error::Error + 'static);
        Options, log::Options, Message => (Default);
        FileInfo, Message, Received, MessageBatch, Next => (Clone + Debug + Eq);
        ErrorKind, JsonStyle, BlockInfo, Cursor, PartitionStatus, SeekTarget, Exported, Copied => (Copy + Debug + Eq);
        SeekTarget => (FromStr<Err = Error>);
        Scan<RecordBatch> => (Iterator<Item = Result<RecordBatch>>);
        BatchReader => (rangeio::arrow_array::RecordBatchReader + Send);
        rangeio::arrow_schema::ArrowError => (From<Error>);
        OnDamage, EmptyMatch, InvalidUtf8, LogicalTypes => (Copy + Debug + Display + Eq);
        Routing, TimeDomain, IdSource, OnMissingId, PayloadFormat, Codec => (Copy + Debug + Display + Eq);
        BlockList => (Iterator<Item = Result<BlockInfo>>);
        MessageBatch => (Deref<Target = [Received]> + IntoIterator<Item = Received>);
        &MessageBatch => (IntoIterator);
    }
}

fn sources() {
    have_types! {
        UNBOUNDED => u64;
        Options::new => fn() -> Options;
        Options::set => fn(&mut Options, &str, &str) -> Result<()>;
        Options::with => fn(Options, &str, &str) -> Result<Options>;
        Source::batch_reader => fn(&Source) -> Result<BatchReader>;
        BatchReader::control => fn(&BatchReader) -> &ScanControl;
        Source::new => fn(String, &Options) -> Result<Source>;
        Source::from_locations => fn(Vec<std::path::PathBuf>, &Options) -> Result<Source>;
        Source::from_files => fn(Vec<FileInfo>, &Options) -> Result<Source>;
        Source::from_storage => fn(Arc<dyn Storage>, Vec<FileInfo>, &Options) -> Result<Source>;
        Source::from_bytes => fn(Vec<u8>, &Options) -> Result<Source>;
        Source::from_stream => fn(&str, io::Stdin, &Options) -> Result<Source>;
        Source::from_descriptor => fn(&str) -> Result<Source>;
        Source::from_descriptor_in => fn(Arc<dyn Storage>, &str) -> Result<Source>;
        Source::descriptor => fn(&Source) -> Result<String>;
        Source::with_store_options => fn(&Source, &Options) -> Source;
        Source::with_range => fn(&Source, Range<u64>) -> Result<Source>;
        Source::pin_schema => fn(&Source) -> Result<Source>;
        Source::files => fn(&Source) -> Result<&[FileInfo]>;
        Source::validate => fn(&Source) -> Result<()>;
        Source::range => fn(&Source) -> Option<Range<u64>>;
        Source::estimated_size => fn(&Source) -> Result<u64>;
        Source::split => fn(&Source, u64) -> Result<Vec<Source>>;
        Source::header => fn(&Source) -> Result<Header>;
        Source::blocks => fn(&Source) -> Result<BlockList>;
        BlockList::skip_damage => fn(&mut BlockList) -> Result<Option<Damage>>;
        Source::avro_schema => fn(&Source) -> Result<String>;
        Source::arrow_schema => fn(&Source) -> Result<SchemaRef>;
        Source::reader => fn(&Source) -> Result<Reader>;
        Source::scan => fn(&Source) -> Result<Scan<RecordBatch>>;
        Source::scan_json => fn(&Source, JsonStyle) -> Result<Scan<Vec<u8>>>;
        Source::verify => fn(&Source) -> Result<Scan<()>>;
        FileInfo::new => fn(String, u64) -> FileInfo;
        FileInfo::with_version => fn(FileInfo, String) -> FileInfo;
        |it| (it.path, it.size, it.version) => fn(FileInfo) -> (String, u64, Option<String>);
        |it| [it.offset, it.records, it.bytes] => fn(BlockInfo) -> [u64; 3];
        [Header::schema, Header::codec] => [fn(&Header) -> &str; 2];
        Header::metadata => fn(&Header) -> &BTreeMap<String, Vec<u8>>;
        Header::sync_marker => fn(&Header) -> [u8; 16];
        Header::size => fn(&Header) -> u64;
    }
}

/// With only the methods that it must have.
struct Own;

impl Storage for Own {
    fn open(&self, _: &str) -> io::Result<Box<dyn StorageFile>> {
        have_types!(Own::version => fn(&mut Own) -> io::Result<Option<String>>;);
        Ok(Box::new(Own))
    }
}

impl StorageFile for Own {
    fn size(&mut self) -> io::Result<u64> {
        Ok(0)
    }

    fn read_at(&mut self, _: &mut [u8], _: u64) -> io::Result<usize> {
        Ok(0)
    }
}

fn reading<'a>(_: &'a Reader) {
    have_types! {
        Reader::control => fn(&Reader) -> &Control;
        Reader::next_batch => fn(&mut Reader) -> Result<Option<RecordBatch>>;
        Reader::next_block => fn(&mut Reader) -> Result<Option<RecordBlock<'_>>>;
        Reader::next_record => fn(&mut Reader) -> Result<Option<Record<'_>>>;
        Reader::next_offset => fn(&mut Reader) -> Result<Option<u64>>;
        Reader::end_at => fn(&mut Reader, u64) -> Result<()>;
        |it| it.values().next() => fn(Reader) -> Option<Result<Value>>;
        |it| it.deserialize().next() => fn(Reader) -> Option<Result<String>>;
        Reader::parse => fn(Reader, fn(&Record<'_>) -> Result<u8>) -> Records<fn(&Record<'_>) -> Result<u8>>;
        RecordBlock::data => fn(&RecordBlock<'a>) -> &'a [u8];
        RecordBlock::count => fn(&RecordBlock<'a>) -> usize;
        [RecordBlock::schema, RecordBlock::path] => [fn(&RecordBlock<'a>) -> &'a str; 2];
        [RecordBlock::block_offset, RecordBlock::first_index] => [fn(&RecordBlock<'a>) -> u64; 2];
        Record::data => fn(&Record<'a>) -> &'a [u8];
        [Record::schema, Record::path] => [fn(&Record<'a>) -> &'a str; 2];
        [Record::block_offset, Record::index] => [fn(&Record<'a>) -> u64; 2];
        Record::to_json => fn(&Record<'a>, JsonStyle) -> Result<String>;
        Record::to_value => fn(&Record<'a>) -> Result<Value>;
        Record::deserialize => fn(&Record<'a>) -> Result<String>;
        [JsonStyle::Plain, JsonStyle::TextBytes, JsonStyle::Avro] => [JsonStyle; 3];
        Control::with_records_taken => fn(&Control, u64) -> Control;
        Control::progress => fn(&Control) -> Progress;
        [Control::split_at_fraction, Control::split_remainder] => [fn(&Control, f64) -> Result<Option<Source>>; 2];
        Control::split_at_offset => fn(&Control, u64) -> Result<Option<Source>>;
        Control::source => fn(&Control) -> Source;
        Control::checkpoint => fn(&Control) -> Result<Source>;
        Control::damage => fn(&Control) -> Vec<Damage>;
        Control::cancel => fn(&Control);
        |it| it.fraction_consumed => fn(Progress) -> Option<f64>;
        |it| [it.split_points_consumed, it.split_points_remaining] => fn(Progress) -> [Option<u64>; 2];
        |it| (it.path, it.range, it.cause) => fn(Damage) -> (String, Range<u64>, Error);
        Scan::control => fn(&Scan<()>) -> &ScanControl;
        [ScanControl::records_read, ScanControl::bytes_read] => [fn(&ScanControl) -> u64; 2];
        ScanControl::damage => fn(&ScanControl) -> Vec<Damage>;
        ScanControl::cancel => fn(&ScanControl);
    }
}

fn writing() {
    use rangeio::{Codec, Writer, WriterOptions, Written};
    have_types! {
        WriterOptions::new => fn() -> WriterOptions;
        WriterOptions::with => fn(WriterOptions, &str, &str) -> Result<WriterOptions>;
        WriterOptions::set => fn(&mut WriterOptions, &str, &str) -> Result<()>;
        WriterOptions::codec => fn(WriterOptions, Codec) -> WriterOptions;
        WriterOptions::metadata => fn(WriterOptions, &str, Vec<u8>) -> WriterOptions;
        WriterOptions::store_options => fn(WriterOptions, &Options) -> WriterOptions;
        Writer::create => fn(String, &WriterOptions) -> Result<Writer<'static>>;
        Writer::new => fn(Vec<u8>, &WriterOptions) -> Result<Writer<'static>>;
        Writer::write_batch => fn(&mut Writer<'static>, &RecordBatch) -> Result<()>;
        Writer::write_records => fn(&mut Writer<'static>, &[u8], u64) -> Result<()>;
        Writer::write_block => fn(&mut Writer<'static>, &[u8]) -> Result<()>;
        Writer::finish => fn(Writer<'static>) -> Result<Written>;
        |it| [it.records, it.bytes] => fn(Written) -> [u64; 2];
    }
}

fn decoding() {
    use rangeio::arrow_schema::SchemaRef;
    use rangeio::{Decoder, DecoderOptions, Framing};
    have_types! {
        DecoderOptions::new => fn() -> DecoderOptions;
        DecoderOptions::with => fn(DecoderOptions, &str, &str) -> Result<DecoderOptions>;
        DecoderOptions::set => fn(&mut DecoderOptions, &str, &str) -> Result<()>;
        DecoderOptions::framing => fn(DecoderOptions, Framing) -> DecoderOptions;
        DecoderOptions::reading => fn(DecoderOptions, &Options) -> DecoderOptions;
        Decoder::new => fn(&DecoderOptions) -> Result<Decoder>;
        Decoder::set_cancel => fn(&mut Decoder, fn() -> bool);
        |it, all| it.decode(all) => fn(&mut Decoder, Vec<Option<&[u8]>>) -> Result<RecordBatch>;
        |it, all| it.decode_json(all, JsonStyle::Plain) => fn(&mut Decoder, Vec<Option<&[u8]>>) -> Result<Vec<u8>>;
        Decoder::decode_array => fn(&mut Decoder, &dyn rangeio::arrow_array::Array) -> Result<RecordBatch>;
        Decoder::arrow_schema => fn(&mut Decoder) -> Result<SchemaRef>;
        Decoder::damage => fn(&Decoder) -> &[Damage];
        log::Options::decoder => fn(log::Options, DecoderOptions) -> log::Options;
        Subscriber::next_batch => fn(&Subscriber, Duration) -> Result<Next<RecordBatch>>;
        Subscriber::arrow_schema => fn(&Subscriber, Duration) -> Result<Option<SchemaRef>>;
        Subscriber::take_damage => fn(&Subscriber) -> Option<Damage>;
    }
}

fn errors() {
    use ErrorKind::*;
    have_types! {
        Error::kind => fn(&Error) -> ErrorKind;
        Error::path => fn(&Error) -> Option<&str>;
        Error::offset => fn(&Error) -> Option<u64>;
        Error::is_retryable => fn(&Error) -> bool;
        [InvalidArgument, NotFound, Io, Changed, NotAvro, Damaged, InvalidSchema, SchemaMismatch] => [ErrorKind; 8];
        [Unrepresentable, Limit, Unsupported, Cancelled, Internal, OutOfRange, Busy] => [ErrorKind; 7];
    }
}

fn the_log() {
    use log::Options;
    have_types! {
        ID_ATTRIBUTE => &str;
        Options::new => fn() -> Options;
        Options::set => fn(&mut Options, &str, &str) -> Result<()>;
        Options::with => fn(Options, &str, &str) -> Result<Options>;
        Log::open => fn(&str, &Options) -> Result<Log>;
        [Log::create_topic, Log::grow_topic] => [fn(&Log, &str, u32) -> Result<()>; 2];
        Log::trim => fn(&Log, &str, &[Cursor]) -> Result<()>;
        Log::trim_read_by => fn(&Log, &str, &[String]) -> Result<()>;
        Log::create_subscription => fn(&Log, &str, &str) -> Result<()>;
        Log::partition_count => fn(&Log, &str, Option<&str>) -> Result<u32>;
        Log::status => fn(&Log, &str, Option<&str>) -> Result<Vec<PartitionStatus>>;
        Log::commit => fn(&Log, &str, Option<&str>, &[Cursor]) -> Result<()>;
        Log::publisher => fn(&Log, &str, &Options) -> Result<Publisher>;
        Log::subscriber => fn(&Log, &str, &Options) -> Result<Subscriber>;
        Message::new => fn(String) -> Message;
        Message::with_key => fn(Message, String) -> Message;
        Message::with_attribute => fn(Message, &str, String) -> Message;
        Message::with_event_time => fn(Message, SystemTime) -> Message;
        |it| (it.key, it.data, it.event_time) => fn(Message) -> (Vec<u8>, Option<Vec<u8>>, Option<SystemTime>);
        |it| it.attributes => fn(Message) -> BTreeMap<String, Vec<Vec<u8>>>;
        |it| (it.message, it.partition, it.offset, it.publish_time) => fn(Received) -> (Message, u32, u64, SystemTime);
        Received::next_cursor => fn(&Received) -> Cursor;
        Cursor { partition: 0u32, offset: 0u64 } => Cursor;
        |it| (it.partition, [it.start, it.cursor, it.head, it.backlog]) => fn(PartitionStatus) -> (u32, [u64; 4]);
        [SeekTarget::Beginning, SeekTarget::End] => [SeekTarget; 2];
        SeekTarget::Offset => fn(u64) -> SeekTarget;
        SeekTarget::Time => fn(SystemTime) -> SeekTarget;
        Log::with_cancel => fn(&Log, fn() -> bool) -> Log;
        Publisher::with_cancel => fn(&Publisher, fn() -> bool) -> Publisher;
        Subscriber::with_cancel => fn(&Subscriber, fn() -> bool) -> Subscriber;
        Publisher::publish => fn(&Publisher, &Message) -> Result<()>;
        Publisher::publish_all => fn(&Publisher, &[Message]) -> Result<()>;
        Publisher::import => fn(&Publisher, &mut Reader, &Options) -> Result<u64>;
        Publisher::flush => fn(&Publisher) -> Result<()>;
        Publisher::acknowledged => fn(&Publisher) -> u64;
        Publisher::cancel => fn(&Publisher);
        Subscriber::next => fn(&Subscriber, Duration) -> Result<Next>;
        Next::Messages => fn(MessageBatch) -> Next;
        [Next::Timeout, Next::End] => [Next; 2];
        Subscriber::history => fn(&Subscriber) -> String;
        Subscriber::positions => fn(&Subscriber) -> Vec<Cursor>;
        Subscriber::commit => fn(&Subscriber) -> Result<()>;
        Subscriber::commit_cursors => fn(&Subscriber, &[Cursor]) -> Result<()>;
        Subscriber::seek => fn(&Subscriber, Option<u32>, SeekTarget) -> Result<()>;
        Subscriber::status => fn(&Subscriber) -> Result<Vec<PartitionStatus>>;
        Subscriber::watermark => fn(&Subscriber) -> Option<SystemTime>;
        [Subscriber::drain, Subscriber::cancel] => [fn(&Subscriber); 2];
        Subscriber::export => fn(&Subscriber, String, &Options) -> Result<Exported>;
        Subscriber::copy_to => fn(&Subscriber, &Publisher, &Options) -> Result<Copied>;
        |it| [it.files, it.messages, it.tombstones] => fn(Exported) -> [u64; 3];
        Options::kafka_setting => fn(Options, &str, &str) -> Options;
        [MessageColumn::Key, MessageColumn::Partition, MessageColumn::Offset] => [MessageColumn; 3];
        MessageColumn::PublishTime => MessageColumn;
        |it| [it.read, it.written] => fn(Copied) -> [u64; 2];
    }
}
