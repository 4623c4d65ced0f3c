// Calls that take text must not take 0 or a null pointer for it.

#include <filesystem>

#include "support.hpp"

using namespace rangeio;

// Whether an expression compiles, in which `self` is a Self.
#define COMPILES(Self, ...) compiles<Self>([](auto &self) -> decltype(void(self), void(__VA_ARGS__)) {})
#define TAKES_ONLY_TEXT(Self, call) \
  CHECK(COMPILES(Self, call("a")) && !COMPILES(Self, call(0)) && !COMPILES(Self, call(nullptr)))

template <class Self, class Call>
static bool compiles(Call) {
  return std::is_invocable_v<Call, Self &>;
}

#define CONSTRUCT(text) std::decay_t<decltype(self)>(text)
#define PAIRS(text) std::decay_t<decltype(self)>({{"key", text}, {"other", "value"}})
#define SET(text) self.set("key", text)
#define LOCATIONS(text) self.from_locations({text})
#define DATA(text) self.publish({text, "key"})
#define KEY(text) self.publish({{}, text, {}})
#define MESSAGE(text) std::decay_t<decltype(self)>(ErrorKind::Io, text)
#define TOPIC(text) self.status("subscription", text)

static void null_literals_do_not_compile() {
  TAKES_ONLY_TEXT(Source, CONSTRUCT);
  TAKES_ONLY_TEXT(Source, LOCATIONS);
  TAKES_ONLY_TEXT(Source, self.from_descriptor);
  TAKES_ONLY_TEXT(Source, self.from_bytes);
  TAKES_ONLY_TEXT(Options, SET);
  TAKES_ONLY_TEXT(Options, PAIRS);
  TAKES_ONLY_TEXT(LogOptions, SET);
  TAKES_ONLY_TEXT(LogOptions, PAIRS);
  TAKES_ONLY_TEXT(Value, self.find);
  TAKES_ONLY_TEXT(Log, CONSTRUCT);
  TAKES_ONLY_TEXT(Log, TOPIC);
  TAKES_ONLY_TEXT(Log, self.publisher);
  TAKES_ONLY_TEXT(Log, self.subscriber);
  TAKES_ONLY_TEXT(Publisher, DATA);
  TAKES_ONLY_TEXT(Publisher, KEY);
  TAKES_ONLY_TEXT(Error, MESSAGE);
  TAKES_ONLY_TEXT(Subscriber, self.export_to);
  CHECK(COMPILES(Value, self[0]) && !COMPILES(Value, self[nullptr]) && !COMPILES(Record, self[nullptr]));
  CHECK(COMPILES(Subscriber, self.seek(0)) && !COMPILES(Subscriber, self.seek(nullptr)));
}

void test_texts(const std::string &path) {
  null_literals_do_not_compile();
  const char *unset = nullptr;
  THROWS(InvalidArgument, "null pointer", Source{unset});
  THROWS(InvalidArgument, "null pointer", Options{{"columns", unset}});
  CHECK(Source(std::filesystem::path(path)).describe() == path);
  CHECK(Source::from_locations({path, path.c_str()}).files().size() == 2);
}
