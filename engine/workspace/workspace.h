#pragma once

#include <atomic>
#include <deque>

#include "engine/workspace/script.h"
#include "engine/workspace/view_mending.h"

namespace td {

/// Who made an edit. The console echoes what was done in the window; what was done in Python it shows
/// already.
enum class Origin { python, window };

/// A graph of steps with their views, history and trace. Safe from any thread.
class Workspace {
 public:
  /// By default, results are cached in half of the memory limit. Those on a card have half of its memory.
  explicit Workspace(std::optional<std::int64_t> cacheBytes = {});

  /// Each command is checked first: one that throws has changed nothing. One that changes nothing leaves no
  /// history.
  StepId add(Step step, Origin origin = Origin::python);
  ViewId plot(View view, Origin origin = Origin::python);
  /// Blocks while it reads the file again, if the step is a file that is to be read otherwise.
  void edit(const EditStep& edit, Origin origin = Origin::python, const Progress& progress = {});
  void edit(const EditView& edit, Origin origin = Origin::python);
  /// Changes the options that reports are written with.
  void editReport(const Arguments& changes, Origin origin = Origin::python);
  /// Gives each step the operation that now has its operation's name, where that takes its arguments.
  void followOperations();
  /// Applies an edit that is part of a drag. All the previews of one step become one entry of the history and
  /// one line of the trace, at `settle` or at the next command.
  void preview(const EditStep& edit);
  void settle();
  /// A transaction: if `commands` throws, the edits that it made are taken back without a trace. Otherwise
  /// the window undoes and redoes them together.
  void together(const std::function<void()>& commands);
  /// With all that depends on it, and their views.
  void remove(StepId id, Origin origin = Origin::python);
  void remove(ViewId id, Origin origin = Origin::python);

  /// One click that adds a step and the plots that suit it. Returns the first of those, if there is one. A
  /// single plot takes the place of one of its input that is not pinned, and best of `current`.
  std::pair<StepId, ViewId> addAndPlot(Step step, std::optional<ViewId> current = {});

  /// Opens a live source, which can take long, and adds it running. `then` is a part of the same edit.
  StepId addLive(const std::string& name, const FeedKind& kind, const Arguments& arguments,
                 Origin origin = Origin::python, const std::function<void(StepId)>& then = {});
  /// Adds what a step gives now, as an array. It waits for that.
  StepId freeze(Output output, const std::string& name, Origin origin = Origin::python,
                const Progress& progress = {});

  /// Writes a .tdesk file. With `embed`, it holds the arrays of source files too, and not only links. If
  /// someone else has saved over it since it was read or written here, throws with Code::savedMeanwhile,
  /// unless it is to `overwrite`.
  void save(const std::filesystem::path& path, bool embed = false, Origin origin = Origin::python,
            const Progress& progress = {}, bool overwrite = false);
  /// Throws FileError if writing to `path` would replace a file that a step reads, under any name.
  void requireNoInput(const std::filesystem::path& path) const;
  /// These two replace all that the workspace holds, and forget its history. `inputs` gives, by the name of a
  /// step, a path or list of paths to read in place of its own data. `heed` gets the steps' warnings first,
  /// and may throw.
  void restore(const std::filesystem::path& path, Origin origin = Origin::python,
               const Progress& progress = {}, const Value::Map& inputs = {},
               const std::function<void(const Warnings&)>& heed = {});
  void clear(Origin origin = Origin::python);

  struct Home {
    std::filesystem::path path;  ///< Where it was last saved or restored from. Empty for nowhere.
    bool modified = false;
    int replacements = 0;     ///< Counts `restore` and `clear`.
    std::string digest = {};  ///< Of the file as it was then.
  };
  Home home() const;
  /// Says that it belongs in `path`, which does not hold it yet, and had `digest` when last seen.
  void rehome(const std::filesystem::path& path, const std::string& digest);
  /// What the window wants saved with the workspace. It is no part of the history.
  Value::Map layout() const;
  void setLayout(Value::Map layout);

  /// Return false if there is nothing to undo or redo.
  bool undo(Origin origin = Origin::python);
  bool redo(Origin origin = Origin::python);
  bool canUndo() const;
  bool canRedo() const;

  /// Actions that edit nothing, but are lines of the trace all the same.
  void cancel(StepId id, Origin origin = Origin::python);
  void restart(StepId id, Origin origin = Origin::python);
  void noteComparison(StepId id, Origin origin);
  /// These three are for a live step. `record` takes an empty path to end, and `overwrite` to replace a file.
  void pause(StepId id, Origin origin = Origin::python);
  void resume(StepId id, Origin origin = Origin::python);
  void recordTo(StepId id, const std::filesystem::path& path, bool overwrite = false,
                Origin origin = Origin::python);
  /// For what the window does that needs no variable for a step.
  void note(std::string line);
  void notePlaying(Output output, const Arguments& options);
  void noteExport(Output output, const std::string& path);
  void noteExport(StepId id, const std::string& path);

  /// Says that the console has other things under the names of these steps, so the trace must not use them as
  /// variables.
  void shadow(const std::vector<StepId>& ids);

  /// All that a window shows, as of one moment.
  struct Snapshot {
    std::int64_t revision = -1;  ///< Changes with every edit.
    Document document = {};
    Statuses statuses = {};
    Home home = {};
    bool canUndo = false;
    bool canRedo = false;

    const StepStatus& status(StepId id) const { return *statuses.at(id); }
    /// Null if the step does not fit its inputs, or if the `whole` shape is wanted and is not known yet.
    const Description* describe(Output output, bool whole = true) const;
  };
  Snapshot snapshot() const;
  std::int64_t revision() const { return revision_; }
  Document document() const;
  /// These throw InputError if there is no such step or view.
  std::shared_ptr<const Step> step(StepId id) const;
  std::shared_ptr<Feed> feedOf(StepId id) const;
  std::shared_ptr<const View> view(ViewId id) const;
  StepId stepNamed(const std::string& name) const;
  std::string nameOf(Output output) const { return step(output.step)->nameOfOutput(output.index); }
  /// The data that a view draws: its source, or the input that its source marks.
  Output drawnBy(const View& view) const;

  Arguments reportOptions() const { return document().report.value_or(Arguments()); }

  /// Throws what `add` would.
  std::vector<Description> check(const Step& step) const;

  /// The state and results of the steps.
  Evaluator& results() const { return *evaluator_; }

  struct TraceEntry {
    std::string line;
    Origin origin;
  };
  /// A line for each command so far, from the one numbered `first`.
  std::vector<TraceEntry> trace(std::size_t first = 0) const;
  /// Python for the workspace as it stands.
  std::string script() const { return scriptFor(migratedDocument()); }

 private:
  struct Change {
    Document swapped;  ///< What the entries held on the other side of the change.
    bool joinsPrevious = false;
    std::int64_t bytes = 0;  ///< Of the data that it alone keeps.
  };
  using History = std::deque<Change>;

  struct Preview {
    EditStep edit;
    std::shared_ptr<const Step> before;
  };

  /// With the defaults of version 1 written out for each step whose inputs have been computed by now,
  /// and with its views mended.
  Document migratedDocument() const;
  /// The step as `edit` would leave it, or nothing if that is as it is.
  std::optional<Step> edited(const EditStep& edit, const std::optional<Step>& reread) const;
  void check(const View& view, const Arguments& changes) const;
  std::optional<Drawn> drawnIn(const View& view) const;
  void commitWithViews(StepId id, Steps changes);
  Views followersOf(ViewId id, const View& leader, const Arguments& changes) const;
  void replace(const Document& document);
  void remember(Document before);
  void boundHistory();
  void reopen(const EditStep& edit, Origin origin);
  void checkName(const std::string& name) const;
  void rewire(Step& step, std::map<std::string, Output> inputs, const EditStep& edit) const;
  void exchange(Document& entries);
  void commit(Document entries);
  bool travel(History& from, History& to, Origin origin);
  void record(std::string text, Origin origin);

  // Recursive, so that a command can be built from other commands and from the public queries.
  mutable std::recursive_mutex mutex_;
  std::shared_ptr<Evaluator> evaluator_;
  Document document_{.steps = {}, .views = {}, .report = Arguments()};
  std::map<std::string, StepId> names_;
  ScriptWriter writer_{document_};
  History past_;
  History future_;
  std::optional<Preview> preview_;
  std::vector<TraceEntry> trace_;
  int transactions_ = 0;
  std::mutex saving_;  ///< Taken before `mutex_`.
  Home home_;
  std::map<std::filesystem::path, std::string>
      digests_;  ///< Of the .tdesk files that it has read or written.
  std::optional<Document> saved_ = document_;
  Value::Map layout_;
  std::int64_t lastStep_ = 0;
  int lastView_ = 0;
  std::atomic<std::int64_t> revision_ = 0;
};

}  // namespace td
