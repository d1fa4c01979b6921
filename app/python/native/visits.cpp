#include "app/python/native/visits.h"
#include <thread>

#include <condition_variable>
#include <set>

#include "engine/runtime/runtime.h"

namespace td {
namespace {

/// The engine's threads that are inside Python. None may be, or enter, once the interpreter shuts down.
class Visitors {
 public:
  class Visit {
   public:
    explicit Visit(Visitors& all) : all_(all) {
      const std::scoped_lock lock(all_.mutex_);
      if (all_.closed_) throw Cancelled();
      all_.threads_.insert(PyThread_get_thread_ident());
    }
    ~Visit() {
      const std::scoped_lock lock(all_.mutex_);
      all_.threads_.erase(PyThread_get_thread_ident());
      all_.left_.notify_all();
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

   private:
    Visitors& all_;
  };

  /// Call it without the GIL. A function that sits in a library call delays the exit until that returns.
  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    while (!threads_.empty()) {
      const std::set<unsigned long> inside = threads_;
      lock.unlock();
      {
        const py::gil_scoped_acquire gil;
        for (const unsigned long thread : inside) PyThreadState_SetAsyncExc(thread, PyExc_SystemExit);
      }
      lock.lock();
      left_.wait_for(lock, std::chrono::milliseconds(50));
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable left_;
  std::set<unsigned long> threads_;
  bool closed_ = false;
};

/// References that a thread without the GIL has let go of.
struct Orphans {
  /// Call it with the GIL.
  static int release(void* /*unused*/) {
    Orphans& all = immortal<Orphans>();
    std::unique_lock lock(all.mutex);
    const std::vector<PyObject*> objects = std::exchange(all.objects, {});
    lock.unlock();
    for (PyObject* object : objects) Py_DECREF(object);
    return 0;
  }

  static void adopt(PyObject* object) {
    if (Py_IsInitialized() == 0) return;
    Orphans& all = immortal<Orphans>();
    const std::scoped_lock lock(all.mutex);
    if (all.objects.empty()) Py_AddPendingCall(release, nullptr);
    all.objects.push_back(object);
  }

  std::mutex mutex;
  std::vector<PyObject*> objects;
};

}  // namespace

void visitPython(const std::function<void()>& work) {
  const bool isCaller = PyGILState_GetThisThreadState() != nullptr;
  std::optional<Visitors::Visit> visit;
  if (!isCaller) visit.emplace(immortal<Visitors>());
  const py::gil_scoped_acquire gil;
  Orphans::release(nullptr);  // A pending call waits for the main thread, which an idle console never runs.
  try {
    work();
  } catch (const py::error_already_set& error) {
    if (isCaller) throw;
    throw Error("{}", py::module_::import("tensordesk._functions")
                          .attr("described")(error.value(), error.trace())
                          .cast<std::string>());
  }
}

std::shared_ptr<PyObject> sharedReference(py::handle object) {
  return {object.inc_ref().ptr(), Orphans::adopt};
}

void endVisitsAtExit() {
  py::module_::import("atexit").attr("register")(py::cpp_function(
      [] {
        immortal<Visitors>().close();
        startEngine();  // It guards this thread's exit, and another may have imported us.
        // From now on, Python ends a daemon thread where it asks for the GIL. That is in a destructor, so it
        // would abort the process.
        static const std::terminate_handler usual = std::set_terminate([] {
          while (!std::current_exception() && !isMainThread())
            std::this_thread::sleep_for(std::chrono::hours(1));
          usual();
        });
      },
      WithoutGil()));
}

}  // namespace td
