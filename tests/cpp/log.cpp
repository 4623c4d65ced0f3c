#include <filesystem>
#include <future>

#include "support.hpp"

using namespace rangeio;
using namespace std::literals;

static_assert(!std::is_copy_constructible_v<Publisher> && !std::is_copy_constructible_v<Subscriber>);
static_assert(std::is_nothrow_move_constructible_v<MessageBatch> && std::is_nothrow_move_assignable_v<MessageBatch>);

namespace {

std::string new_folder() {
  std::string name = std::filesystem::temp_directory_path() / "rangeio-XXXXXX";
  CHECK(mkdtemp(name.data()));
  return name;
}

struct Folder {
  std::string path = new_folder();
  ~Folder() { std::filesystem::remove_all(path); }
};

// The topic "orders" of one partition, with the subscription "billing".
struct Orders {
  Folder folder;
  Log log{folder.path + "/log.db"};

  explicit Orders(std::string_view letters = "") {
    log.create_topic("orders", 1);
    log.create_subscription("billing", "orders");
    Publisher publisher = log.publisher("orders");
    for (char letter : letters) publisher.publish({std::string(1, letter)});
    publisher.close();
  }

  uint64_t committed() const { return log.status("billing").at(0).cursor; }
};

std::string data_left(const Subscriber &subscriber) {
  std::string joined;
  for (const MessageBatch &batch : subscriber.batches()) {
    for (Received message : batch) joined += message.data().value();
  }
  return joined;
}

bool same(const Message &one, const Message &other) {
  auto parts = [](std::optional<Time> time) {
    return time ? std::optional(std::pair(time->seconds, time->nanos)) : std::nullopt;
  };
  return one.data == other.data && one.key == other.key && one.attributes == other.attributes &&
         parts(one.event_time) == parts(other.event_time);
}

}  // namespace

static void messages_come_back_unchanged() {
  const std::vector<Message> sent = {
      {},
      {std::nullopt, "gone"},
      {"a\0\xff"s, "\0k"s, {{"none", {}}, {"🚕", {"2", "", "1\0"s}}}, Time{-62'135'596'800, 1}},
      {"b", "", {{"one", {"x"}}}, Time{253'402'300'799, 999'999'999}},
      {"c", "", {}, Time{0, 0}},
  };
  Orders orders;
  Publisher publisher = orders.log.publisher("orders");
  publisher.publish_all(sent);
  publisher.publish_all({});
  publisher.flush();
  CHECK(publisher.acknowledged() == sent.size());

  MessageBatch batch = orders.log.subscriber("billing").next().value();
  CHECK(batch.size() == sent.size() && batch.at(0).data() == "" && !batch.at(1).data());
  uint64_t offset = 0;
  for (Received message : batch) {
    CHECK(message.offset() == offset && same(message.message(), sent.at(offset++)));
    CHECK(message.partition() == 0 && message.publish_time().seconds > 1'700'000'000);
  }
  CHECK(offset == sent.size());
  THROWS(InvalidArgument, "no message 5", batch.at(5));
}

static void cursors_move_only_with_a_commit() {
  Orders orders("abcd");
  CHECK(data_left(orders.log.subscriber("billing")) == "abcd" && orders.committed() == 0);
  Subscriber subscriber = orders.log.subscriber("billing", {{"batch_messages", "3"}});
  THROWS(Busy, "billing", orders.log.subscriber("billing"));
  MessageBatch batch = subscriber.next().value();
  CHECK(subscriber.positions().at(0).offset == 3 && subscriber.status().at(0).backlog == 1);
  CHECK(subscriber.watermark().value().seconds >= batch.at(2).publish_time().seconds);
  subscriber.commit({batch.at(0).next_cursor()});
  CHECK(orders.committed() == 1);
  subscriber.commit({});
  CHECK(orders.committed() == 1);
  subscriber.commit();
  CHECK(orders.committed() == 3);
  subscriber.seek("2", 0);
  CHECK(data_left(subscriber) == "cd");
  subscriber.seek("beginning");
  CHECK(!subscriber.watermark() && data_left(subscriber) == "abcd");
  subscriber.seek(0);
  CHECK(data_left(subscriber) == "abcd");
  THROWS(InvalidArgument, "partition 4294967295", subscriber.seek("end", UINT32_MAX));
}

static void a_history_fits_only_its_own_topic() {
  Orders orders("ab"), other("abc");
  LogOptions options{{"history", orders.log.subscriber("billing").history()}};
  CHECK(data_left(orders.log.subscriber("billing", options)) == "ab");
  THROWS(Changed, "created again", other.log.subscriber("billing", options));
}

static void topics_grow_and_are_trimmed() {
  Orders orders("abcd");
  orders.log.grow_topic("orders", 2);
  orders.log.trim("orders", {{0, 2}});
  THROWS(OutOfRange, "deleted", data_left(orders.log.subscriber("billing")));
  orders.log.commit("billing", {{0, 3}});
  CHECK(data_left(orders.log.subscriber("billing")) == "d");
  THROWS(NotFound, "audit", orders.log.status("audit"));
  std::vector<PartitionStatus> status = orders.log.status("audit", "orders");
  CHECK(status.size() == 2 && status[0].start == 2 && status[0].head == 4 && status[1].partition == 1);
  orders.log.commit("audit", {{0, 4}}, "orders");
  CHECK(orders.log.status("audit").at(0).backlog == 0);
}

static void a_follower_times_out_drains_and_cancels() {
  Orders orders;
  Subscriber subscriber = orders.log.subscriber("billing", {{"follow", "true"}});
  CHECK(subscriber.next(1ms).value().empty() && subscriber.next(-1ms).value().empty());
  MessageBatch none = subscriber.next(0ms).value();
  CHECK(none.begin() == none.end());
  auto wait = [&] { return std::async(std::launch::async, [&] { return subscriber.next(); }); };
  auto waiting = wait();
  orders.log.publisher("orders").publish({"flushed by the destructor"});
  CHECK(waiting.get().value().at(0).data() == "flushed by the destructor");
  waiting = wait();
  subscriber.drain();
  CHECK(!waiting.get() && !subscriber.next(1ms));
  subscriber.cancel();
  THROWS(Cancelled, "cancelled", (void)subscriber.next());
  subscriber.commit();
  CHECK(orders.committed() == 1);
}

static void closing_flushes_or_throws() {
  Orders orders;
  Publisher publisher = orders.log.publisher("orders", {{"batch_delay", "3600"}, {"max_message_bytes", "4"}});
  THROWS(Limit, "max_message_bytes", publisher.publish_all({{"a"}, {"too long"}}));
  publisher.publish({"b"});
  publisher.close();
  CHECK(data_left(orders.log.subscriber("billing")) == "b");
  THROWS(InvalidArgument, "publisher", publisher.publish({"c"}));

  publisher = orders.log.publisher("orders");
  publisher.cancel();
  THROWS(Cancelled, "cancelled", publisher.close());
  CHECK(!publisher.get());
}

static void two_imports_export_once(const std::string &path) {
  Orders orders;
  Publisher publisher = orders.log.publisher("orders");
  for (int run = 0; run < 2; run++) {
    Reader reader(Source(path, {{"columns", "id"}}));
    CHECK(publisher.import_from(reader, {{"key", "id"}, {"format", "json"}}) == 2000);
  }
  std::string files = orders.folder.path + "/out";
  Exported exported = orders.log.subscriber("billing", {{"deduplicate", "true"}}).export_to(files, {{"codec", "null"}});
  CHECK(exported.files == 1 && exported.messages == 2000 && orders.committed() == 4000);
  Source source(files + "/*.avro");
  CHECK(source.header().codec == "null");
  Reader reader(source);
  Record first = reader.next_record().value();
  CHECK(first["key"].as_bytes() == "1" && first["data"].as_bytes() == R"({"id":1})");
}

static void a_view_cancels_only_its_own_calls() {
  Orders orders("a");
  THROWS(Cancelled, "cancelled", orders.log.with_cancel([] { return true; }).grow_topic("orders", 2));
  THROWS(Cancelled, "cancelled", orders.log.with_cancel([]() -> bool { throw 1; }).status("billing"));
  THROWS(InvalidArgument, "empty", (void)orders.log.with_cancel({}));

  Subscriber subscriber = orders.log.subscriber("billing", {{"follow", "true"}});
  CHECK(subscriber.next());
  THROWS(Cancelled, "cancelled", (void)subscriber.with_cancel([asked = 0]() mutable { return ++asked > 3; }).next());
  subscriber.commit();

  // The view is the last handle, so replacing it flushes, which asks its check.
  int asked = 0;
  Publisher view = orders.log.publisher("orders", {{"batch_delay", "600"}}).with_cancel([&] { return ++asked < 0; });
  view.publish({"b"});
  view = orders.log.publisher("orders");
  std::vector<PartitionStatus> status = orders.log.status("billing");
  CHECK(asked > 0 && status.size() == 1 && status[0].cursor == 1 && status[0].head == 2);
}

static void misuse_throws() {
  Orders orders("a");
  THROWS(InvalidArgument, "folow", LogOptions({{"folow", "true"}}));
  THROWS(InvalidArgument, "follow", orders.log.publisher("orders", {{"follow", "true"}}));
  THROWS(InvalidArgument, "NUL", orders.log.publisher("orders\0x"s));
  THROWS(InvalidArgument, "NUL", orders.log.status("billing", "orders\0x"s));
  THROWS(NotFound, "absent", orders.log.publisher("absent"));

  LogOptions options, taken_options = std::move(options);
  THROWS(InvalidArgument, "moved from", orders.log.subscriber("billing", options));
  Subscriber subscriber = orders.log.subscriber("billing"), taken_subscriber = std::move(subscriber);
  THROWS(InvalidArgument, "subscriber", (void)subscriber.next());
  // The log is destroyed before its subscriber reads.
  (void)Log(std::move(orders.log));
  THROWS(InvalidArgument, "log", orders.log.status("billing"));
  CHECK(data_left(taken_subscriber) == "a");
}

void test_log(const std::string &path) {
  messages_come_back_unchanged();
  cursors_move_only_with_a_commit();
  a_history_fits_only_its_own_topic();
  topics_grow_and_are_trimmed();
  a_follower_times_out_drains_and_cancels();
  closing_flushes_or_throws();
  two_imports_export_once(path);
  a_view_cancels_only_its_own_calls();
  misuse_throws();
}
