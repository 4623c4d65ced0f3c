// Storage callbacks, passed on to a StorageBridge. They may come on a scan's threads, which Java has not seen.

#include <pthread.h>
#include <stdarg.h>

#include "glue.h"

static JavaVM *java;
static pthread_key_t attached;
static jmethodID open_method, size_method, read_method, close_method;

static void detach(UNUSED void *env) { (*java)->DetachCurrentThread(java); }

bool storage_init(JavaVM *vm, JNIEnv *env) {
  java = vm;
  jclass bridge = (*env)->FindClass(env, "org/rangeio/StorageBridge");
  return bridge && (open_method = (*env)->GetMethodID(env, bridge, "open", "(JJ)J")) &&
         (size_method = (*env)->GetMethodID(env, bridge, "size", "(JJ)J")) &&
         (read_method = (*env)->GetMethodID(env, bridge, "read", "(JJJJJ)J")) &&
         (close_method = (*env)->GetMethodID(env, bridge, "close", "(J)J")) &&
         pthread_key_create(&attached, detach) == 0;
}

// A thread stays attached until it ends.
static JNIEnv *current_env(void) {
  JNIEnv *env;
  if ((*java)->GetEnv(java, (void **)&env, JNI_VERSION_1_8) == JNI_OK) return env;
  JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "rangeio-scan"};
  if ((*java)->AttachCurrentThreadAsDaemon(java, (void **)&env, &arguments) != JNI_OK) return NULL;
  if (pthread_setspecific(attached, env) == 0) return env;
  detach(env);
  return NULL;
}

// The method's result, or a negative status. The bridge catches what it can, so this sees only a full heap or stack.
static jlong call(jweak context, jmethodID method, ...) {
  JNIEnv *env = current_env();
  jobject bridge = env ? (*env)->NewLocalRef(env, context) : NULL;
  if (!bridge) return RANGEIO_IO;
  va_list arguments;
  va_start(arguments, method);
  jlong result = (*env)->CallLongMethodV(env, bridge, method, arguments);
  va_end(arguments);
  if ((*env)->ExceptionCheck(env)) {
    (*env)->ExceptionClear(env);
    result = RANGEIO_IO;
  }
  (*env)->DeleteLocalRef(env, bridge);
  return result;
}

static rangeio_status status_of(jlong result) { return result < 0 ? (rangeio_status)result : RANGEIO_OK; }

static rangeio_status open_file(void *context, const char *name, void **file, rangeio_reply *reply) {
  jlong result = call(context, open_method, ADDRESS(name), ADDRESS(reply));
  *file = POINTER(result);
  return status_of(result);
}

static rangeio_status file_size(void *context, void *file, uint64_t *size, rangeio_reply *reply) {
  jlong result = call(context, size_method, ADDRESS(file), ADDRESS(reply));
  *size = (uint64_t)result;
  return status_of(result);
}

static rangeio_status read_at(void *context, void *file, uint64_t offset, uint8_t *buffer, size_t capacity,
                              size_t *count, rangeio_reply *reply) {
  jlong result =
      call(context, read_method, ADDRESS(file), (jlong)offset, ADDRESS(buffer), (jlong)capacity, ADDRESS(reply));
  *count = (size_t)result;
  return status_of(result);
}

static void close_file(void *context, void *file) { call(context, close_method, ADDRESS(file)); }

static void release(void *context) {
  JNIEnv *env = current_env();
  if (env) (*env)->DeleteWeakGlobalRef(env, context);
}

const rangeio_storage *storage_of(JNIEnv *env, jobject bridge, rangeio_storage *storage) {
  // Weak, or a storage that refers to its own source would never be collected. Java's handles keep it alive.
  jweak context = bridge ? (*env)->NewWeakGlobalRef(env, bridge) : NULL;
  *storage = (rangeio_storage){sizeof *storage, context, release, open_file, file_size, read_at, close_file};
  return context ? storage : NULL;
}

static void release_cause(void *cause) {
  JNIEnv *env = current_env();
  if (env) (*env)->DeleteGlobalRef(env, cause);
}

NATIVE(void, replyError, jlong reply, jbyteArray message, jboolean is_retryable, jthrowable cause) {
  char *text = copy_in(env, message);
  rangeio_reply_error(POINTER(reply), text, is_retryable);
  free(text);
  jthrowable kept = (*env)->NewGlobalRef(env, cause);
  if (kept) rangeio_reply_cause(POINTER(reply), kept, release_cause);
}

NATIVE(void, replyVersion, jlong reply, jbyteArray version) {
  char *text = copy_in(env, version);
  if (text) {
    rangeio_reply_version(POINTER(reply), text);
  } else {
    rangeio_reply_error(POINTER(reply), "no memory for the file's version", false);
  }
  free(text);
}
