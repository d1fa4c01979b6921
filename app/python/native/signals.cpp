#include "app/python/native/bindings.h"

namespace td {
namespace {

constexpr std::chrono::milliseconds betweenLooks{50};
unsigned long mainThread = 0;

}  // namespace

void checkSignals() {
  if (!isMainThread()) return;
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void findMainThread() {
  mainThread = py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
}

bool isMainThread() {
  return PyThread_get_thread_ident() == mainThread;
}

SignalWatch::SignalWatch() {
  if (!isMainThread()) return;
  nextLook_ = std::chrono::steady_clock::now() + betweenLooks;
  monitor_.consult([this] { return wantsStop(); });
}

bool SignalWatch::wantsStop() {
  if (!isMainThread() || std::chrono::steady_clock::now() < nextLook_) return false;
  try {
    checkSignals();
  } catch (const py::error_already_set&) {
    raised_ = std::current_exception();
  }
  nextLook_ = std::chrono::steady_clock::now() + betweenLooks;
  return raised_ != nullptr;
}

}  // namespace td
