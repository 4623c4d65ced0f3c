// Lets the library ask whether the calling Java thread has been interrupted.

#include "glue.h"

static JavaVM *machine;
static jclass thread_class;
static jmethodID current_thread, thread_is_interrupted;

bool interrupts_init(JavaVM *vm, JNIEnv *env) {
  machine = vm;
  jclass found = (*env)->FindClass(env, "java/lang/Thread");
  return found && (thread_class = (*env)->NewGlobalRef(env, found)) &&
         (current_thread = (*env)->GetStaticMethodID(env, found, "currentThread", "()Ljava/lang/Thread;")) &&
         (thread_is_interrupted = (*env)->GetMethodID(env, found, "isInterrupted", "()Z"));
}

bool is_interrupted(UNUSED void *context) {
  JNIEnv *env;
  if ((*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_8) != JNI_OK || (*env)->ExceptionCheck(env))
    return false;
  jobject thread = (*env)->CallStaticObjectMethod(env, thread_class, current_thread);
  bool answer = !(*env)->ExceptionCheck(env) && (*env)->CallBooleanMethod(env, thread, thread_is_interrupted);
  // A stack overflow here must not hide the outcome of the call that asked.
  if ((*env)->ExceptionCheck(env)) (*env)->ExceptionClear(env);
  (*env)->DeleteLocalRef(env, thread);
  return answer;
}
