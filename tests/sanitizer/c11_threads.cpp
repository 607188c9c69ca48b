// librdkafka uses C11's threads, which the thread sanitizer does not intercept: it hangs in a thread that it did not
// see start. These do the same through the POSIX calls, whose objects glibc lays out alike.

#include <cerrno>
#include <memory>

#include <pthread.h>
#include <threads.h>

namespace {

struct ThreadStart {
  thrd_start_t function;
  void* argument;
};

int result_of(int error) { return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error; }
pthread_mutex_t* posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

}  // namespace

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  const auto run = [](void* given) -> void* {
    const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(given));
    start->function(start->argument);
    return nullptr;
  };
  return result_of(pthread_create(thread, nullptr, run, new ThreadStart{function, argument}));
}

// librdkafka's threads all return zero.
int thrd_join(thrd_t thread, int* result) {
  if (result != nullptr) *result = 0;
  return result_of(pthread_join(thread, nullptr));
}

int mtx_lock(mtx_t* mutex) { return result_of(pthread_mutex_lock(posix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return result_of(pthread_mutex_unlock(posix(mutex))); }
int cnd_wait(cnd_t* condition, mtx_t* mutex) { return result_of(pthread_cond_wait(posix(condition), posix(mutex))); }
int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* until) {
  return result_of(pthread_cond_timedwait(posix(condition), posix(mutex), until));
}
