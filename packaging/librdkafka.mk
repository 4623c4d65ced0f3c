# librdkafka always compiles with `-g -O2`, and CFLAGS would reach every other C library too. The Makefile therefore
# names this file in MAKEFILES, so that librdkafka's own make reads it.
rd%.o: CFLAGS += $(LIBRDKAFKA_CFLAGS)
