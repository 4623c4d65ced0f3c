// Assertions for the C++ tests, which read the examples' sample: trips 1 to 2000, in blocks of 50.
#pragma once

#include <cstdlib>
#include <iostream>
#include <rangeio.hpp>

#define CHECK(...) check_that(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define THROWS(kind, words, ...) CHECK(throws(rangeio::ErrorKind::kind, words, [&] { __VA_ARGS__; }))

inline void check_that(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  std::cerr << file << ':' << line << ": failed: " << what << '\n';
  std::exit(1);
}

template <class Work>
bool throws(rangeio::ErrorKind kind, std::string_view words, Work work) {
  try {
    work();
  } catch (const rangeio::Error &error) {
    if (error.kind() == kind && std::string_view(error.what()).find(words) != std::string_view::npos) return true;
    std::cerr << "threw: " << error.what() << '\n';
  }
  return false;
}

constexpr int64_t PAST_LAST = 2001;

// The source's ids must count up from `first`. Returns the next one.
inline int64_t read_from(const rangeio::Source &source, int64_t first) {
  rangeio::Reader reader(source);
  for (const rangeio::Batch &batch : reader.batches()) {
    const auto *ids = static_cast<const int64_t *>(batch->children[0]->buffers[1]);
    for (int64_t row = 0; row < batch->length; row++) CHECK(ids[row] == first++);
  }
  return first;
}

void test_decoding(const std::string &path);
void test_log(const std::string &path);
void test_reading(const std::string &path);
void test_texts(const std::string &path);
void test_storage(const std::string &bytes);
void test_writing(const std::string &path, const std::string &bytes);
