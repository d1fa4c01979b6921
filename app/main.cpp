#include <CLI/CLI.hpp>
#include <iostream>

#include "app/commands.h"
#include "app/python/embedded.h"
#include "engine/runtime/runtime.h"

namespace td {
namespace {

constexpr int failure = 1;
constexpr int wrongUsage = 2;

int dispatch(int count, char** arguments) {
  CLI::App app("Interactive tensor analysis. Without a command, it opens the window.", "tensordesk");
  app.set_version_flag("--version", std::string("tensordesk ") + version());
  app.require_subcommand(0, 1);
  std::vector<std::string> files;
  std::string script;
  std::string path;
  bool asJson = false;
  CLI::Option* filesOption = app.add_option("files", files, "Data files to open")->type_name("FILE");
  CLI::Option* scriptOption =
      app.add_option("--script", script, "A Python script to run in the console")->type_name("S.py");

  CLI::App* run = app.add_subcommand("run", "Run a Python script with no window or display");
  run->add_option("script", path, "The script. All that follows it goes to sys.argv")
      ->required()
      ->type_name("S.py [ARG...]");
  CLI::App* demo = app.add_subcommand("demo", "Show a worked example on generated data");
  demo->add_option("-o,--output", path, "Write files to this folder instead of opening a window")
      ->type_name("DIR");
  CLI::App* info = app.add_subcommand("info", "List the arrays in a file");
  info->add_option("file", path, "A data file")->required()->type_name("FILE");
  info->add_flag("--json", asJson, "Print JSON");
  // These two are the Python package's, which also reads their arguments.
  const std::array inPython{
      app.add_subcommand("report", "Write the report of a saved workspace, with no display"),
      app.add_subcommand("batch", "Apply a saved workspace to many files")};
  CLI::App* draw = app.add_subcommand("draw")->group("");
  CLI::App* devices = app.add_subcommand("devices", "List each device, or why it is unavailable");
  for (CLI::App* command : {run, demo, info, devices}) command->excludes(filesOption)->excludes(scriptOption);

  if (count > 1 && std::ranges::count(inPython, arguments[1], &CLI::App::get_name) > 0) {
    std::vector<std::string> words{"-P", "-m", "tensordesk"};
    words.insert(words.end(), arguments + 1, arguments + count);
    return runPython(words);
  }
  // A script's own arguments are none of the parser's business, whatever they look like.
  const bool runsScript = count > 2 && arguments[1] == run->get_name() && arguments[2][0] != '-';
  try {
    app.parse(runsScript ? 3 : count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrongUsage;
  }

  startEngine();
  if (*run)
    return runHeadless(runsScript ? std::vector<std::string>(arguments + 2, arguments + count)
                                  : std::vector{path});
  if (*draw) return drawForParent();
  if (*demo) return showDemo(path);
  if (*info) return printInfo(path, asJson);
  if (*inPython[0] || *inPython[1]) throw Error("report and batch must come first among the arguments");
  if (!*devices) return showWindow(files, script);
  std::cout << deviceReport();
  return 0;
}

}  // namespace

void leave(int status) {
  std::cout.flush();
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace td

int main(int count, char** arguments) {
  try {
    td::leave(td::dispatch(count, arguments));
  } catch (const std::exception& error) {
    std::cerr << "tensordesk: " << error.what() << "\n";
    td::leave(td::failure);
  }
}
