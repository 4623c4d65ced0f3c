#include <pthread.h>

#include "support.h"

static container file;

static void progress_and_checkpoints_count_taken_records(void) {
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  rangeio_record_block block;
  rangeio_progress all, some;
  rangeio_source *rest;
  OK(rangeio_reader_next_block(reader, &block, &error));
  uint64_t schema_number = block.schema_number;
  OK(rangeio_reader_next_block(reader, &block, &error));
  CHECK(block.count == 10 && block.block_offset == file.offsets[1] && block.first_index == 0);
  CHECK(block.data.size == 10 && block.data.data[0] == 20 && block.schema_number == schema_number);
  OK(rangeio_reader_progress(reader, RANGEIO_ALL_TAKEN, &all, &error));
  OK(rangeio_reader_progress(reader, 13, &some, &error));
  CHECK(0 < some.fraction_consumed && some.fraction_consumed < all.fraction_consumed);
  CHECK(all.split_points_consumed == 1 && all.split_points_remaining == -1);
  OK(rangeio_reader_checkpoint(reader, 13, &rest, &error));
  CHECK(read_numbered(open_and_free(rest), 13) == 400);
  CHECK(read_numbered(reader, 20) == 400);
}

static void splits_hand_over_the_rest(void) {
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  rangeio_source *last, *middle, *kept;
  rangeio_range range;
  OK(rangeio_reader_split_at_fraction(reader, 0.5, &last, &error));
  CHECK(last == NULL);
  OK(rangeio_reader_next_record(reader, NULL, &error));
  OK(rangeio_reader_split_at_fraction(reader, 0.5, &last, &error));
  OK(rangeio_reader_split_at_offset(reader, file.offsets[3], &middle, &error));
  OK(rangeio_reader_source(reader, &kept, &error));
  OK(rangeio_source_range(kept, &range, &error));
  CHECK(range.end == file.offsets[3]);
  rangeio_source_free(kept);
  CHECK(read_numbered(reader, 1) == 30);
  CHECK(read_numbered(open_and_free(last), read_numbered(open_and_free(middle), 30)) == 400);
}

static void a_tracker_ends_the_reader(void) {
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  rangeio_record_block block;
  uint64_t offset;
  OK(rangeio_reader_next_block(reader, &block, &error));
  OK(rangeio_reader_next_offset(reader, &offset, &error));
  CHECK(offset == file.offsets[1]);
  OK(rangeio_reader_end_at(reader, offset, &error));
  END(rangeio_reader_next_block(reader, &block, &error));
  END(rangeio_reader_next_offset(reader, &offset, &error));
  rangeio_reader_free(reader);
}

static void ending_keeps_the_current_record(void) {
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  const char *json;
  OK(rangeio_reader_next_record(reader, NULL, &error));
  OK(rangeio_reader_json(reader, RANGEIO_JSON_PLAIN, &json, &error));
  OK(rangeio_reader_end_at(reader, file.offsets[2], &error));
  CHECK(strcmp(json, "{\"id\":0}") == 0 && read_numbered(reader, 1) == 20);
}

static void *split_off(void *reader) {
  rangeio_source *rest;
  OK(rangeio_reader_split_remainder(reader, 0.5, RANGEIO_ALL_TAKEN, &rest, &error));
  return rest;
}

static void a_split_races_the_read(void) {
  for (int round = 0; round < 20; round++) {
    rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
    pthread_t thread;
    int64_t read = 0;
    rangeio_status status;
    while ((status = rangeio_reader_next_record(reader, NULL, &error)) == RANGEIO_OK) {
      if (read++ == round * 19) CHECK(pthread_create(&thread, NULL, split_off, reader) == 0);
    }
    END(status);
    void *rest;
    pthread_join(thread, &rest);
    rangeio_reader_free(reader);
    CHECK((rest ? read_numbered(open_and_free(rest), read) : read) == 400);
  }
}

static void cancel_and_mixed_outputs_fail(void) {
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  struct ArrowArray batch;
  OK(rangeio_reader_next_record(reader, NULL, &error));
  FAILS(rangeio_reader_next_batch(reader, &batch, NULL, &error), RANGEIO_INVALID_ARGUMENT, "either");
  rangeio_reader_cancel(reader);
  FAILS(rangeio_reader_next_record(reader, NULL, &error), RANGEIO_CANCELLED, "cancelled");
  rangeio_reader_free(reader);
}

void test_readers(void) {
  make_numbered(&file, 40);
  progress_and_checkpoints_count_taken_records();
  splits_hand_over_the_rest();
  a_tracker_ends_the_reader();
  ending_keeps_the_current_record();
  a_split_races_the_read();
  cancel_and_mixed_outputs_fail();
}
