#include <random>
#include <thread>

#include "engine/base/memory.h"
#include "engine/jobs/job_queue.h"
#include "engine/operation/declaration.h"
#include "engine/runtime/runtime.h"
#include "engine/workspace/workspace.h"
#include "tests/support/helpers.h"

using namespace td;
using namespace td::test;

namespace {

std::atomic<int> runs = 0;
std::atomic<bool> libraryReturns = true;

/// Adds `amount`, and counts its runs. With `stuck` it is a library call that ignores cancellation.
struct Plus : Recipe {
  double amount = 1;
  bool stuck = false;

  void declare(Declaration& d) override {
    d.about("plus", "Plus", "", "result", "");
    d.parameter(amount, "amount", "", "");
    d.parameter(stuck, "stuck", "", "");
  }

  Plan plan(const Request& request) override {
    return {request.inputs, [this](const Call& call) {
              MutableArray output = call.allocateOutput();
              ++runs;
              if (stuck) libraryReturns.wait(false);
              call.backend.map(Binary::add, call.arrays[0], amount, output, {});
              return output;
            }};
  }
};

const Operation& plus() {
  static const Operation operation = operationOf<Plus>();
  return operation;
}

StepId addPlus(Workspace& workspace, StepId input, const Arguments& arguments = {}) {
  return workspace.add({.name = {}, .operation = &plus(), .inputs = {{input}}, .arguments = arguments});
}

double firstValue(const Workspace& workspace, StepId id) {
  return *workspace.results().wait(id)->at(0).array().data<double>();
}

QStringList traceOf(const Workspace& workspace) {
  QStringList lines;
  for (const auto& entry : workspace.trace()) lines.append(entry.line.c_str());
  return lines;
}

}  // namespace

class WorkspaceTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase() { startEngine(); }
  void init() { runs = 0; }
  void cleanup() {
    libraryReturns = true;
    libraryReturns.notify_all();
    computeJobs().waitUntilIdle();
    QCOMPARE(memoryInUse(), 0);
  }

  void anEditRecomputesOnlyWhatDependsOnIt() {
    Workspace workspace;
    const StepId source = workspace.add({.name = "x", .data = tensorOf({0})});
    const StepId first = addPlus(workspace, source);
    const StepId second = addPlus(workspace, first);
    const StepId apart = addPlus(workspace, source);
    QCOMPARE(firstValue(workspace, second) + firstValue(workspace, apart), 3);
    workspace.edit(EditStep{.id = source, .name = "renamed"});
    workspace.edit(EditStep{.id = first, .name = "renamed too"});
    QCOMPARE(firstValue(workspace, second), 2);
    QCOMPARE(runs, 3);
    workspace.edit(EditStep{first, {{"amount", 10}}});
    QCOMPARE(firstValue(workspace, second), 11);
    QCOMPARE(runs, 5);
  }

  void callsThatCannotStopAreAbandonedAndHoldUpNothing() {
    libraryReturns = false;
    Workspace workspace;
    const StepId source = workspace.add({.name = "x", .data = tensorOf({0})});
    constexpr int moreThanRunAtOnce = 6;
    for (int count = 1; count <= moreThanRunAtOnce; ++count) {
      const StepId stuck = addPlus(workspace, source, {{"stuck", true}});
      WAIT_UNTIL_EQUAL(runs, count);
      workspace.cancel(stuck);
      QCOMPARE(workspace.results().status(stuck).state, JobState::cancelled);
    }
    QCOMPARE(memoryInUse(), 8 * (1 + moreThanRunAtOnce));
    QCOMPARE(firstValue(workspace, addPlus(workspace, source)), 1);
  }

  void anOutdatedResultIsDropped() {
    libraryReturns = false;
    Workspace workspace;
    const StepId step =
        addPlus(workspace, workspace.add({.name = "x", .data = tensorOf({0})}), {{"stuck", true}});
    WAIT_UNTIL_EQUAL(runs, 1);
    workspace.edit(EditStep{step, {{"stuck", false}, {"amount", 5}}});
    QCOMPARE(firstValue(workspace, step), 5);
    libraryReturns = true;
    libraryReturns.notify_all();
    computeJobs().waitUntilIdle();
    QCOMPARE(firstValue(workspace, step), 5);
  }

  void evictedResultsAreRecomputed() {
    constexpr std::int64_t bytesEach = 8000;
    Workspace workspace(2 * bytesEach);
    std::vector<StepId> chain{workspace.add({.name = "x", .data = tensorOf(Values(1000))})};
    for (int count = 1; count <= 10; ++count) chain.push_back(addPlus(workspace, chain.back()));
    QCOMPARE(firstValue(workspace, chain[10]), 10);
    computeJobs().waitUntilIdle();
    QCOMPARE(memoryInUse(), 3 * bytesEach);
    QCOMPARE(runs, 10);
    QCOMPARE(firstValue(workspace, chain[3]), 3);
    QCOMPARE(runs, 13);
  }

  void resultsGiveWayBeforeMemoryIsRefused() {
    constexpr std::int64_t bytesEach = 8000;
    const auto restore = qScopeGuard([usual = memoryLimit()] { setMemoryLimit(usual); });
    setMemoryLimit(10 * bytesEach);
    Workspace workspace;
    std::vector<StepId> chain{workspace.add({.name = "x", .data = tensorOf(Values(1000))})};
    for (int count = 1; count <= 4; ++count) chain.push_back(addPlus(workspace, chain.back()));
    QCOMPARE(firstValue(workspace, chain[4]), 4);
    computeJobs().waitUntilIdle();
    QCOMPARE(memoryInUse(), 5 * bytesEach);
    {
      const Reservation most(8 * bytesEach);
      QVERIFY(memoryInUse() <= memoryLimit());
    }
    QVERIFY(!errorFrom<InputError>([] { const Reservation all(10 * bytesEach); }).isEmpty());
    QCOMPARE(firstValue(workspace, chain[2]), 2);
  }

  void theHistoryHoldsAQuarterOfTheMemory() {
    constexpr std::int64_t bytesEach = 80'000;
    const auto restore = qScopeGuard([usual = memoryLimit()] { setMemoryLimit(usual); });
    setMemoryLimit(8 * bytesEach);
    Workspace workspace;
    for (int count = 0; count < 20; ++count)
      workspace.remove(workspace.add({.name = "x", .data = tensorOf(Values(10'000, count))}));
    QCOMPARE(memoryInUse(), 2 * bytesEach);
    for (int count = 0; count < 3; ++count) QVERIFY(workspace.undo());
    QCOMPARE(firstValue(workspace, workspace.stepNamed("x")), 18);
  }

  void theTraceRefersToTheRightStepAfterItsNameIsReused() {
    Workspace workspace;
    const StepId source = workspace.add({.name = "x", .data = tensorOf({0.5})});
    const StepId first = addPlus(workspace, source, {{"amount", 1}});
    workspace.remove(first);
    addPlus(workspace, source, {{"amount", 2.0}});
    workspace.undo();
    workspace.undo();
    workspace.edit(EditStep{first, {{"amount", 3}}});
    QCOMPARE(traceOf(workspace), QStringList({R"(x = ws.add(np.array((0.5,), "float64"), name="x"))",
                                              "result = td.plus(x, amount=1)", "ws.remove(result)",
                                              "result = td.plus(x, amount=2.0)", "ws.undo()", "ws.undo()",
                                              R"(ws["result"].set(amount=3))"}));
  }

  void oneClickIsOneUndoInTheWindow() {
    Workspace workspace;
    workspace.addAndPlot({.name = "x", .data = tensorOf({1, 2})});
    workspace.undo(Origin::window);
    QVERIFY(workspace.document().steps.empty());
    workspace.redo(Origin::window);
    QCOMPARE(workspace.document().views.size(), 1);
    QCOMPARE(traceOf(workspace).mid(2), QStringList({"ws.undo()", "ws.undo()", "ws.redo()", "ws.redo()"}));
  }

  void aTransactionThatThrowsLeavesNoTrace() {
    Workspace workspace;
    const StepId source = workspace.add({.name = "x", .data = tensorOf({0})});
    const StepId first = addPlus(workspace, source);
    const StepId undone = addPlus(workspace, first);
    workspace.undo();
    const Document before = workspace.document();
    const QStringList lines = traceOf(workspace);
    const auto commands = [&] {
      workspace.edit(EditStep{first, {{"amount", 7}}});
      workspace.addAndPlot({.name = {}, .operation = &plus(), .inputs = {{first}}});
      workspace.remove(source);
      throw std::bad_alloc();
    };
    QVERIFY(!errorFrom<std::bad_alloc>([&] { workspace.together(commands); }).isEmpty());
    QVERIFY(workspace.document() == before);
    QCOMPARE(traceOf(workspace), lines);
    QVERIFY(workspace.redo());
    QCOMPARE(firstValue(workspace, undone), 2);
  }

  void seededEditsFromTwoThreadsEndInTheRightValues() {
    Workspace workspace(24);
    const StepId source = workspace.add({.name = "x", .data = tensorOf({0})});
    const auto editAtRandom = [&](unsigned seed) {
      std::mt19937 random(seed);
      for (int count = 0; count < 600; ++count) {
        const Steps steps = workspace.document().steps;
        if (steps.empty()) workspace.add({.name = {}, .data = tensorOf({0})});
        const auto any = [&] {
          return steps.empty() ? source
                               : std::next(steps.begin(), static_cast<int>(random() % steps.size()))->first;
        };
        const std::array<std::function<void()>, 13> edits{
            [&] { workspace.preview(EditStep{any(), {{"amount", -count}}}); },
            [&] { workspace.settle(); },
            [&] { workspace.addAndPlot({.name = {}, .operation = &plus(), .inputs = {{any()}}}); },
            [&] { workspace.document().views.empty() ? void() : workspace.remove(ViewId{count % 50}); },
            [&] { addPlus(workspace, any()); },
            [&] { addPlus(workspace, any()); },
            [&] { workspace.edit(EditStep{any(), {{"amount", count}}}); },
            [&] { workspace.edit(EditStep{any(), {}, {{"x", {any()}}}}); },
            [&] { steps.size() > 20 ? workspace.remove(any()) : workspace.restart(any()); },
            [&] { workspace.cancel(any()); },
            [&] { workspace.undo(); },
            [&] { workspace.redo(); },
            [&] { workspace.results().wait(any()); }};
        errorFrom<Error>(
            edits[random() % edits.size()]);  // Loops, cancelled steps and steps that have just gone.
      }
    };
    std::thread other(editAtRandom, 1);
    editAtRandom(2);
    other.join();

    // What is left depends on how the threads met, and may be nothing. A further step on each shows that it
    // still feeds others.
    workspace.add({.name = {}, .data = tensorOf({0})});
    const Steps left = workspace.document().steps;
    for (const auto& [id, step] : left) addPlus(workspace, id);
    const Steps steps = workspace.document().steps;
    QCOMPARE(steps.size(), 2 * left.size());
    std::map<StepId, double> expected;
    for (const StepId id : inputsFirst(steps)) {
      const Step& step = *steps.at(id);
      if (step.operation)
        expected[id] = expected.at(step.inputs[0].step) +
                       bindArguments(plus().parameters, step.arguments)["amount"].real();
      workspace.restart(id);
      QCOMPARE(firstValue(workspace, id), expected[id]);
    }
  }
};

QTEST_GUILESS_MAIN(WorkspaceTest)
#include "test_workspace.moc"
