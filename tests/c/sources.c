#define _POSIX_C_SOURCE 200809L
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

static container file;

static void pieces_give_every_record(void) {
  rangeio_source *source = source_of(&file, "min_bundle_size", "0"), *piece;
  rangeio_pieces *pieces;
  uint64_t size;
  rangeio_range range = {0, 0};
  OK(rangeio_source_estimated_size(source, &size, &error));
  CHECK(size == file.size);
  END(rangeio_source_range(source, &range, &error));
  OK(rangeio_source_split(source, 20, &pieces, &error));
  rangeio_source_free(source);
  size_t count = rangeio_pieces_count(pieces);
  CHECK(count > 10);
  int64_t next = 0;
  for (size_t i = 0; i < count; i++) {
    OK(rangeio_pieces_get(pieces, i, &piece, &error));
    OK(rangeio_source_range(piece, &range, &error));
    CHECK(range.start == i * 20);
    next = read_numbered(open_and_free(piece), next);
  }
  CHECK(next == 80 && range.end == file.size);
  END(rangeio_pieces_get(pieces, count, &piece, &error));
  rangeio_pieces_free(pieces);
}

static void header_and_blocks(void) {
  rangeio_source *source = source_of(&file, NULL, NULL);
  rangeio_header *header;
  rangeio_header_fields fields;
  rangeio_entry entry;
  OK(rangeio_header_new(source, &header, &error));
  OK(rangeio_header_info(header, &fields, &error));
  CHECK(equals(fields.codec, "null") && fields.size == file.offsets[0]);
  CHECK(memcmp(fields.sync_marker, file.data + fields.size - 16, 16) == 0);
  OK(rangeio_header_entry(header, 1, &entry, &error));
  CHECK(equals(entry.key, "avro.schema") && entry.value.size == fields.schema.size);
  END(rangeio_header_entry(header, 2, &entry, &error));
  rangeio_header_free(header);

  rangeio_blocks *blocks;
  rangeio_block_info block;
  OK(rangeio_blocks_new(source, &blocks, &error));
  rangeio_source_free(source);
  for (size_t i = 0; i < file.blocks; i++) {
    OK(rangeio_blocks_next(blocks, &block, &error));
    CHECK(block.offset == file.offsets[i] && block.records == RECORDS_PER_BLOCK);
  }
  CHECK(block.offset + block.bytes == file.size);
  END(rangeio_blocks_next(blocks, &block, &error));
  rangeio_blocks_free(blocks);
}

static void local_files(const char *path) {
  rangeio_source *source, *pinned, *part;
  rangeio_file_info listed;
  char *text;
  OK(rangeio_source_from_locations((const char *[]){path, path}, 2, NULL, &source, &error));
  OK(rangeio_source_validate(source, &error));
  OK(rangeio_source_file(source, 1, &listed, &error));
  CHECK(strcmp(listed.path, path) == 0 && listed.size == file.size && listed.version != NULL);
  END(rangeio_source_file(source, 2, &listed, &error));
  FAILS(rangeio_source_with_range(source, 0, 1, &part, &error), RANGEIO_INVALID_ARGUMENT, "one file");
  OK(rangeio_source_from_files(&listed, 1, NULL, NULL, &part, &error));
  rangeio_source_free(source);

  OK(rangeio_source_pin_schema(part, &pinned, &error));
  rangeio_source_free(part);
  OK(rangeio_source_avro_schema(pinned, &text, &error));
  CHECK(strstr(text, "\"id\"") != NULL);
  rangeio_text_free(text);
  OK(rangeio_source_with_range(pinned, file.offsets[3], RANGEIO_UNBOUNDED, &part, &error));
  rangeio_source_free(pinned);
  OK(rangeio_source_describe(part, &text, &error));
  CHECK(strstr(text, path) == text);
  rangeio_text_free(text);
  OK(rangeio_source_descriptor(part, &text, &error));
  rangeio_source_free(part);
  OK(rangeio_source_from_descriptor(text, NULL, &source, &error));
  rangeio_text_free(text);
  CHECK(read_numbered(open_and_free(source), 30) == 80);
}

void test_sources(void) {
  make_numbered(&file, 8);
  pieces_give_every_record();
  header_and_blocks();
  char path[] = "/tmp/rangeio-test-XXXXXX";
  int descriptor = mkstemp(path);
  CHECK(write(descriptor, file.data, file.size) == (ssize_t)file.size && close(descriptor) == 0);
  local_files(path);
  unlink(path);
}
