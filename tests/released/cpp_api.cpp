// Every public C++ item with its type. It stops compiling when one changes.
#include <rangeio.hpp>
#include <type_traits>

using namespace rangeio;
using std::optional, std::string, std::string_view, std::vector;

// Of several expressions, all must compile and the last has the type.
#define GIVES(type, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__), type>)

extern const string text;
extern const uint64_t number;

// With only the members that it must have.
struct Own : Storage, StorageFile {
  std::unique_ptr<StorageFile> open(const string &) override;
  uint64_t size() override;
  size_t read_at(uint64_t, uint8_t *, size_t) override;
};
GIVES(optional<string>, Own().version());

void options(Options &options, LogOptions &log_options) {
  GIVES(Options &, options.set(text, text));
  GIVES(const rangeio_options *, options.get());
  GIVES(Options, Options{{"key", "value"}});
  GIVES(LogOptions &, log_options.set(text, text));
  GIVES(const rangeio_log_options *, log_options.get());
  GIVES(LogOptions, LogOptions{{"key", "value"}});
}

void sources(const Source &source, std::shared_ptr<Storage> storage, Header header, FileInfo file) {
  GIVES(Source, Source(text));
  GIVES(Source, Source(text, Options()));
  GIVES(Source, Source::adopt(nullptr));
  GIVES(Source, Source::from_locations({text}, Options()));
  GIVES(Source, Source::from_files({FileInfo{text, number, text}}, Options(), storage));
  GIVES(Source, Source::from_descriptor(text, storage));
  GIVES(Source, Source::from_bytes(text, Options(), storage));
  GIVES(Source, Source::from_locations({text}), Source::from_files({file}), Source::from_descriptor(text),
        Source::from_bytes(text));
  GIVES(const rangeio_source *, source.get());
  GIVES(void, source.validate());
  GIVES(uint64_t, source.estimated_size());
  GIVES(optional<rangeio_range>, source.range());
  GIVES(Source, source.with_range(0, unbounded));
  GIVES(Source, source.with_store_options(Options()));
  GIVES(Source, source.pin_schema());
  GIVES(string, source.describe());
  GIVES(string, source.descriptor());
  GIVES(string, source.avro_schema());
  GIVES(BatchSchema, source.arrow_schema());
  GIVES(vector<FileInfo>, source.files());
  GIVES(vector<Source>, source.split(number));
  GIVES(Header, source.header());
  GIVES(Sequence<BlockInfo>, source.blocks());
  GIVES(string, header.schema);
  GIVES(string, header.codec);
  GIVES(string &, header.metadata["key"]);
  GIVES(uint8_t &, header.sync_marker[0]);
  GIVES(uint64_t, header.size);
  GIVES(string, file.path);
  GIVES(uint64_t, file.size);
  GIVES(optional<string>, file.version);
  GIVES(rangeio_range, Range());
  GIVES(rangeio_block_info, BlockInfo());
}

void reading(const Source &source, Reader &reader, const Reader &shared, Scan &scan, Progress progress, Batch &batch) {
  GIVES(Reader, Reader(source));
  GIVES(optional<Batch>, reader.next_batch());
  GIVES(BatchStream, reader.stream());
  GIVES(optional<RecordBlock>, reader.next_block());
  GIVES(optional<Record>, reader.next_record());
  GIVES(Sequence<Batch>, reader.batches());
  GIVES(Sequence<RecordBlock>, reader.record_blocks());
  GIVES(Record &, *reader.records().begin());
  GIVES(optional<uint64_t>, reader.next_offset());
  GIVES(void, reader.end_at(number));
  GIVES(const rangeio_reader *, shared.get());
  GIVES(Progress, shared.progress(), shared.progress(all_taken));
  GIVES(optional<Source>, shared.split_at_fraction(0.5));
  GIVES(optional<Source>, shared.split_remainder(0.5));
  GIVES(optional<Source>, shared.split_remainder(0.5, number));
  GIVES(optional<Source>, shared.split_at_offset(number));
  GIVES(Source, shared.source());
  GIVES(Source, shared.checkpoint(), shared.checkpoint(number));
  GIVES(vector<Damage>, shared.damage());
  GIVES(void, shared.cancel());
  GIVES(optional<double>, progress.fraction_consumed);
  GIVES(optional<uint64_t>, progress.split_points_consumed);
  GIVES(optional<uint64_t>, progress.split_points_remaining);
  GIVES(Scan, Scan(source));
  GIVES(const rangeio_scan *, scan.get());
  GIVES(optional<Batch>, scan.next_batch());
  GIVES(BatchStream, scan.stream());
  GIVES(Sequence<Batch>, scan.batches());
  GIVES(rangeio_totals, scan.progress());
  GIVES(rangeio_totals, Totals());
  GIVES(vector<Damage>, scan.damage());
  GIVES(void, scan.cancel());
  GIVES(ArrowArray *, batch.get());
  GIVES(int64_t, batch->length);
  GIVES(ArrowSchema *, BatchSchema(ArrowSchema()).get());
  GIVES(ArrowArrayStream *, BatchStream(ArrowArrayStream()).get());
}

void records(const RecordBlock &block, const Record &record, const Value &value) {
  GIVES(string_view, block.data());
  GIVES(size_t, block.count());
  GIVES(string_view, block.schema());
  GIVES(uint64_t, block.schema_number());
  GIVES(string_view, block.path());
  GIVES(uint64_t, block.block_offset());
  GIVES(uint64_t, block.first_index());
  GIVES(string_view, record.data());
  GIVES(string_view, record.schema());
  GIVES(uint64_t, record.schema_number());
  GIVES(string_view, record.path());
  GIVES(uint64_t, record.block_offset());
  GIVES(uint64_t, record.index());
  GIVES(Value, record.value());
  GIVES(Value, record[text]);
  GIVES(string_view, record.json(), record.json(JsonStyle::Plain));
  GIVES(JsonStyle, JsonStyle::TextBytes, JsonStyle::Avro);
  GIVES(Type, value.type());
  GIVES(Type, Type::Null, Type::Boolean, Type::Int, Type::Long, Type::Float, Type::Double, Type::Bytes);
  GIVES(Type, Type::String, Type::Fixed, Type::Enum, Type::Array, Type::Map, Type::Record);
  GIVES(bool, value.is_null());
  GIVES(string_view, value.type_name());
  GIVES(string_view, value.logical_type());
  GIVES(uint32_t, value.scale());
  GIVES(string_view, value.key());
  GIVES(size_t, value.size());
  GIVES(optional<size_t>, value.branch());
  GIVES(bool, value.as_boolean());
  GIVES(int64_t, value.as_long());
  GIVES(double, value.as_double());
  GIVES(string_view, value.as_bytes());
  GIVES(string, value.as_decimal());
  GIVES(optional<Value>, value.find(text));
  GIVES(Value, value[text]);
  GIVES(Value, value.at(0));
  GIVES(Sequence<Value>, value.children());
}

void errors(const Error &error, Damage damage) {
  GIVES(Error, Error(ErrorKind::Io, text), Error(ErrorKind::Io, text, true));
  GIVES(const char *, static_cast<const std::runtime_error &>(error).what());
  GIVES(ErrorKind, error.kind());
  GIVES(string_view, kind_name(error.kind()));
  GIVES(const optional<string> &, error.path());
  GIVES(optional<uint64_t>, error.offset());
  GIVES(bool, error.is_retryable());
  GIVES(ErrorKind, ErrorKind::InvalidArgument, ErrorKind::NotFound, ErrorKind::Changed, ErrorKind::NotAvro);
  GIVES(ErrorKind, ErrorKind::Damaged, ErrorKind::InvalidSchema, ErrorKind::SchemaMismatch);
  GIVES(ErrorKind, ErrorKind::Unrepresentable, ErrorKind::Limit, ErrorKind::Unsupported, ErrorKind::Cancelled);
  GIVES(ErrorKind, ErrorKind::Internal, ErrorKind::OutOfRange, ErrorKind::Busy);
  GIVES(uint64_t, damage.start);
  GIVES(uint64_t, damage.end);
  GIVES(Error, damage.cause);
}

void the_log(const Log &log, Publisher &publisher, const Subscriber &subscriber, Reader &reader,
             vector<Cursor> cursors) {
  GIVES(Log, Log(text), Log(text, LogOptions()));
  GIVES(const rangeio_log *, log.get());
  GIVES(void, log.create_topic(text, 1));
  GIVES(void, log.grow_topic(text, 1));
  GIVES(void, log.trim(text, cursors));
  GIVES(void, log.create_subscription(text, text));
  GIVES(vector<PartitionStatus>, log.status(text), log.status(text, text));
  GIVES(void, log.commit(text, cursors), log.commit(text, cursors, text));
  GIVES(Publisher, log.publisher(text), log.publisher(text, LogOptions()));
  GIVES(Subscriber, log.subscriber(text), log.subscriber(text, LogOptions()));
  GIVES(const rangeio_publisher *, publisher.get());
  GIVES(void, publisher.publish(Message{text, text, Attributes(), Time()}));
  GIVES(void, publisher.publish_all({Message()}));
  GIVES(void, publisher.flush());
  GIVES(Log, log.with_cancel(CancelCheck()));
  GIVES(Publisher, publisher.with_cancel(CancelCheck()));
  GIVES(Subscriber, subscriber.with_cancel(CancelCheck()));
  GIVES(uint64_t, publisher.acknowledged());
  GIVES(uint64_t, publisher.import_from(reader), publisher.import_from(reader, LogOptions()));
  GIVES(void, publisher.cancel());
  GIVES(void, publisher.close());
  GIVES(const rangeio_subscriber *, subscriber.get());
  GIVES(optional<MessageBatch>, subscriber.next());
  GIVES(optional<MessageBatch>, subscriber.next(std::chrono::seconds(1)));
  GIVES(Sequence<MessageBatch>, subscriber.batches());
  GIVES(void, subscriber.commit(), subscriber.commit(cursors));
  GIVES(void, subscriber.seek(text), subscriber.seek(text, 0));
  GIVES(vector<rangeio_cursor>, subscriber.positions());
  GIVES(vector<rangeio_partition_status>, subscriber.status());
  GIVES(string, subscriber.history());
  GIVES(optional<rangeio_time>, subscriber.watermark());
  GIVES(Exported, subscriber.export_to(text), subscriber.export_to(text, LogOptions()));
  GIVES(rangeio_exported, Exported());
  GIVES(void, subscriber.drain());
  GIVES(void, subscriber.cancel());
}

void messages(Message message, const MessageBatch &batch, const Received &received) {
  GIVES(optional<string>, message.data);
  GIVES(string, message.key);
  GIVES(vector<string> &, message.attributes["name"]);
  GIVES(optional<Time>, message.event_time);
  GIVES(size_t, batch.size());
  GIVES(bool, batch.empty());
  GIVES(Received, batch.at(0));
  GIVES(Received, *batch.begin());
  GIVES(MessageBatch::iterator, batch.end());
  GIVES(uint32_t, received.partition());
  GIVES(uint64_t, received.offset());
  GIVES(Time, received.publish_time());
  GIVES(Cursor, received.next_cursor());
  GIVES(string_view, received.key());
  GIVES(optional<string_view>, received.data());
  GIVES(optional<Time>, received.event_time());
  GIVES(Attributes, received.attributes());
  GIVES(Message, received.message());
}

void writing(Writer writer, WriterOptions options, std::ostream &out, BatchStream stream) {
  GIVES(WriterOptions &, options.set("key", "value"), options.set_metadata("key", "value"));
  GIVES(Writer, Writer("a.avro"), Writer("a.avro", options), Writer(out), Writer(out, options));
  GIVES(void, writer.write(stream.get()), writer.write(std::move(stream)));
  GIVES(void, writer.write_records("", 0), writer.write_block(""));
  GIVES(rangeio_written, writer.finish());
}

void decoding(Decoder decoder, DecoderOptions options, const Subscriber &subscriber, vector<Payload> payloads) {
  GIVES(DecoderOptions &, options.set("key", "value"));
  GIVES(Decoder, Decoder(options));
  GIVES(void, decoder.set_cancel(CancelCheck()));
  GIVES(Decoder::Decoded, decoder.decode(payloads), decoder.decode(ArrowArray(), ArrowSchema()));
  GIVES(string, decoder.decode_json(payloads), decoder.decode_json(payloads, JsonStyle::Avro));
  GIVES(BatchSchema, decoder.arrow_schema(), decoder.decode(payloads).schema, subscriber.arrow_schema());
  GIVES(vector<Damage>, decoder.damage());
  GIVES(optional<Batch>, subscriber.next_batch());
  GIVES(optional<Damage>, subscriber.take_damage());
}
