#include "app/python/embedded.h"
// No Qt header may come in here: its `slots` macro breaks Python's.

#include <pybind11/embed.h>
#include <pybind11/stl.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <future>
#include <thread>

#include "engine/base/changes.h"
#include "engine/base/machine/library_folder.h"
#include "engine/runtime/runtime.h"

namespace td {
namespace {

namespace py = pybind11;

/// Starts the Python that we were built against, whichever is first on PATH, and imports our package from
/// beside the engine library. With `script` it is set up as `python script…` would be.
py::module_ startPython(const std::vector<std::string>& script) {
  std::vector<const char*> arguments{TD_PYTHON_EXECUTABLE};
  for (const std::string& argument : script) arguments.push_back(argument.c_str());
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.install_signal_handlers = script.empty() ? 0 : 1;
  PyStatus status =
      PyConfig_SetBytesArgv(&config, std::ssize(arguments), const_cast<char* const*>(arguments.data()));
  if (PyStatus_Exception(status) == 0) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0)
    throw Error("Python did not start: {}", status.err_msg ? status.err_msg : "no reason given");
  try {
    py::module_::import("sys").attr("path").attr("insert")(
        0, (libraryFolder().parent_path() / "python").string());
    return py::module_::import("tensordesk._console");
  } catch (const py::error_already_set& error) {
    throw Error("Python did not start: {}", error.what());
  }
}

// Sent to Python's thread, it ends a sleep as well as a loop. SIGINT stays the terminal's, and ends the
// program.
constexpr int interruptSignal = SIGUSR2;

void allowInterrupts() {
  struct sigaction own{};
  sigaction(SIGINT, nullptr, &own);
  const py::module_ signals = py::module_::import("signal");
  signals.attr("signal")(interruptSignal, signals.attr("default_int_handler"));
  sigaction(SIGINT, &own, nullptr);  // The import took it.
}

/// As `python` does, so that a closed pipe or a file above its limit is an exception, and not the window's
/// end.
void ignoreFailedWrites() {
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

/// Python's main thread. It holds the GIL only while it has a task, so that scripts' own threads run on.
class PythonThread {
 public:
  /// A task gets the console module, or the reason why there is none.
  using Task = std::function<void(const py::object& module, const std::string& failure)>;

  /// Python's first step sets the locale, which it must not do while the GUI thread reads that. Nor may
  /// NumPy's import change the environment, as it does unless these two are set.
  PythonThread() {
    for (const char* name : {"OPENBLAS_MAIN_FREE", "GOTOBLAS_MAIN_FREE"}) setenv(name, "1", 0);
    std::promise<void> localeSet;
    const std::future<void> isSet = localeSet.get_future();
    thread_ = std::thread([this, localeSet = std::move(localeSet)]() mutable {
      PyPreConfig config;
      PyPreConfig_InitPythonConfig(&config);
      Py_PreInitialize(&config);  // It also makes this Python's main thread.
      localeSet.set_value();
      serve();
    });
    isSet.wait();
  }

  void interrupt() { pthread_kill(thread_.native_handle(), interruptSignal); }

  void post(Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

 private:
  Task next() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return !tasks_.empty(); });
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  [[noreturn]] void serve() {
    py::object module;
    std::string failure;
    try {
      ignoreFailedWrites();
      module = startPython({});
      allowInterrupts();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    while (true) {
      PyThreadState* state = failure.empty() ? PyEval_SaveThread() : nullptr;
      const Task task = next();
      if (state) PyEval_RestoreThread(state);
      task(module, failure);
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Task> tasks_;
  std::thread thread_;
};

/// What the two threads share.
struct Channel {
  void print(const std::string& text, bool isError) {
    // A loop that prints faster than anyone reads must neither fill memory nor stall the window.
    constexpr std::size_t mostBytes = 200'000;
    constexpr std::size_t mostPieces = 1000;
    const std::scoped_lock lock(mutex);
    if (output.empty() || output.back().isError != isError) output.push_back({{}, isError});
    std::string& content = output.back().content.append(text);
    if (content.size() > mostBytes)
      content = "[earlier output left out]\n" + content.substr(content.size() - mostBytes / 2);
    if (output.size() > mostPieces) output.erase(output.begin(), output.begin() + mostPieces / 2);
    announceChange();
  }

  std::mutex mutex;
  std::vector<Interpreter::Text> output;
  std::atomic<int> unfinished = 0;
  std::atomic<bool> running = false;
  std::atomic<bool> needsMore = false;
  py::handle console;  // Used, and released, on the Python thread alone.
};

class EmbeddedInterpreter : public Interpreter {
 public:
  explicit EmbeddedInterpreter(std::shared_ptr<Workspace> workspace) {
    post([workspace = std::move(workspace), weak = std::weak_ptr(channel_)](Channel& channel,
                                                                            const py::object& module) {
      const py::cpp_function write([weak](const std::string& text, bool isError) {
        if (const auto open = weak.lock()) open->print(text, isError);
      });
      channel.console = module.attr("Console")(py::capsule(&workspace), write).release();
    });
  }

  void finish() override { call("finish", ""); }

  ~EmbeddedInterpreter() override {
    post([](Channel& channel, const py::object&) { channel.console.dec_ref(); });
  }

  void enter(const std::string& source) override { call("enter", source); }
  void runFile(const std::string& path) override { call("run_file", path); }

  void runText(const std::string& script) override { call("run_text", script); }

  void suggest(const std::string& source, std::function<void(const Suggestions&)> answer) override {
    if (status() == Status::busy) return;
    // Not counted as work, so that the prompt does not flicker.
    immortal<PythonThread>().post([channel = channel_, source, answer = std::move(answer)](
                                      const py::object&, const std::string&) {
      if (!channel->console) return;
      try {
        auto [words, tip] =
            channel->console.attr("suggest")(source).cast<std::pair<std::vector<std::string>, std::string>>();
        answer({std::move(words), std::move(tip)});
      } catch (const std::exception&) {
        return;  // Whatever the user's objects raise as they are looked at, there is just nothing to offer.
      }
    });
  }

  void interrupt() override {
    if (channel_->running) immortal<PythonThread>().interrupt();
    if (status() == Status::needsMore) call("abandon", "");
  }

  Status status() const override {
    if (channel_->unfinished > 0) return Status::busy;
    return channel_->needsMore ? Status::needsMore : Status::ready;
  }

  std::vector<Text> takeOutput() override {
    const std::scoped_lock lock(channel_->mutex);
    return std::exchange(channel_->output, {});
  }

 private:
  void call(const char* method, const std::string& argument) {
    post([method, argument](Channel& channel, const py::object&) {
      if (!channel.console) throw Error("the console did not start");
      if (PyErr_CheckSignals() != 0)
        PyErr_Clear();  // An interrupt that came too late for the last statement.
      channel.running = true;
      channel.needsMore = channel.console.attr(method)(argument).cast<bool>();
    });
  }

  void post(std::function<void(Channel&, const py::object&)> work) {
    ++channel_->unfinished;
    announceChange();
    immortal<PythonThread>().post(
        [channel = channel_, work = std::move(work)](const py::object& module, const std::string& failure) {
          try {
            if (!failure.empty()) throw Error("{}", failure);
            work(*channel, module);
          } catch (const std::exception& error) {
            channel->print(std::string(error.what()) + "\n", true);
          }
          channel->running = false;
          --channel->unfinished;
          announceChange();
        });
  }

  std::shared_ptr<Channel> channel_ = std::make_shared<Channel>();
};

}  // namespace

std::unique_ptr<Interpreter> makeInterpreter(std::shared_ptr<Workspace> workspace) {
  return std::make_unique<EmbeddedInterpreter>(std::move(workspace));
}

void loadPythonFormats() {
  startPython({});
  PyEval_SaveThread();
}

int runPython(const std::vector<std::string>& arguments) {
  {
    const py::module_ console = startPython(arguments);
    py::module_::import("__main__").attr("__dict__").attr("update")(console.attr("predefined_names")());
  }
  return Py_RunMain();
}

}  // namespace td
