// Loading, errors and text.

#include "glue.h"

static jclass native_class;
static jmethodID make_exception;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, UNUSED void *reserved) {
  JNIEnv *env;
  if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
  jclass found = (*env)->FindClass(env, "org/rangeio/Native");
  if (!found || !(native_class = (*env)->NewGlobalRef(env, found))) return JNI_ERR;
  make_exception =
      (*env)->GetStaticMethodID(env, found, "exception", "(IJJJZLjava/lang/Throwable;)Lorg/rangeio/RangeioException;");
  return make_exception && storage_init(vm, env) && interrupts_init(vm, env) ? JNI_VERSION_1_8 : JNI_ERR;
}

static jthrowable exception(JNIEnv *env, jint kind, const char *message, const char *path, jlong offset, bool retry,
                            jthrowable cause) {
  jthrowable made = (*env)->CallStaticObjectMethod(env, native_class, make_exception, kind, ADDRESS(message),
                                                   ADDRESS(path), offset, (jboolean)retry, cause);
  return (*env)->ExceptionCheck(env) ? NULL : made;
}

jthrowable to_exception(JNIEnv *env, rangeio_error *error) {
  uint64_t offset;
  jlong known_offset = rangeio_error_offset(error, &offset) ? (jlong)offset : -1;
  jthrowable made = exception(env, rangeio_error_kind(error), rangeio_error_message(error), rangeio_error_path(error),
                              known_offset, rangeio_error_is_retryable(error), rangeio_error_cause(error));
  rangeio_error_free(error);
  return made;
}

void throw_error(JNIEnv *env, rangeio_error *error) {
  jthrowable made = to_exception(env, error);
  if (made) (*env)->Throw(env, made);
}

void throw_limit(JNIEnv *env, const char *message) {
  jthrowable made = exception(env, RANGEIO_LIMIT, message, NULL, -1, false, NULL);
  if (made) (*env)->Throw(env, made);
}

char *copy_in(JNIEnv *env, jbyteArray text) {
  jsize size = (*env)->GetArrayLength(env, text);
  char *copy = calloc((size_t)size + 1, 1);
  if (copy) (*env)->GetByteArrayRegion(env, text, 0, size, (jbyte *)copy);
  return copy;
}

NATIVE(jlong, length, jlong text) { return (jlong)strlen(POINTER(text)); }

NATIVE(void, copyFrom, jlong address, jbyteArray to, jint size) {
  (*env)->SetByteArrayRegion(env, to, 0, size, POINTER(address));
}

NATIVE(void, copyTo, jlong address, jbyteArray from, jint size) {
  (*env)->GetByteArrayRegion(env, from, 0, size, POINTER(address));
}

NATIVE(jobject, view, jlong address, jint size) { return (*env)->NewDirectByteBuffer(env, POINTER(address), size); }

NATIVE(void, textFree, jlong text) { rangeio_text_free(POINTER(text)); }

NATIVE(void, about, jlongArray out) { STORE(out, ADDRESS(rangeio_version()), ADDRESS(rangeio_features())); }
