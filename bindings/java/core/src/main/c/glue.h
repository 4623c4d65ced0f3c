// What the glue's files share. Handles and lent pointers cross as longs, and text as UTF-8 in byte arrays.

#ifndef GLUE_H
#define GLUE_H

#include <rangeio.h>
#include <stdlib.h>
#include <string.h>

#include "org_rangeio_Native.h"

#define UNUSED __attribute__((unused))
#define NATIVE(type, name, ...) \
  JNIEXPORT type JNICALL Java_org_rangeio_Native_##name(UNUSED JNIEnv *env, UNUSED jclass owner, __VA_ARGS__)

#define POINTER(address) ((void *)(intptr_t)(address))
#define ADDRESS(pointer) ((jlong)(intptr_t)(pointer))

// Calls a function whose last argument is an error, and throws that. True if the status is RANGEIO_OK.
#define OK(function, ...)                                  \
  __extension__({                                          \
    rangeio_error *error = NULL;                           \
    rangeio_status status = function(__VA_ARGS__, &error); \
    if (status < 0) throw_error(env, error);               \
    status == RANGEIO_OK;                                  \
  })

// The address of the `type` that a function makes, or 0.
#define MADE(type, function, ...)                         \
  __extension__({                                         \
    type *made = NULL;                                    \
    OK(function, __VA_ARGS__, &made) ? ADDRESS(made) : 0; \
  })

// Stores numbers at the start of a long[].
#define STORE(array, ...) \
  (*env)->SetLongArrayRegion(env, array, 0, sizeof((jlong[]){__VA_ARGS__}) / sizeof(jlong), (jlong[]){__VA_ARGS__})

// Both free the error.
jthrowable to_exception(JNIEnv *env, rangeio_error *error);
void throw_error(JNIEnv *env, rangeio_error *error);

void throw_limit(JNIEnv *env, const char *message);

// A copy for free(). Without memory it is NULL, which rangeio refuses.
char *copy_in(JNIEnv *env, jbyteArray text);

// Moves a batch to the heap, where it can outlive the call.
jlong keep(JNIEnv *env, struct ArrowArray *batch);

// Stores the range in `out`, and gives the cause, which it frees.
jthrowable report(JNIEnv *env, const rangeio_damage *damage, jlongArray out);

bool interrupts_init(JavaVM *vm, JNIEnv *env);

// A rangeio_cancel_check.
bool is_interrupted(void *context);

bool storage_init(JavaVM *vm, JNIEnv *env);

// Fills `storage` with callbacks into a StorageBridge, and returns it. NULL for no bridge or with an exception.
const rangeio_storage *storage_of(JNIEnv *env, jobject bridge, rangeio_storage *storage);

#endif
