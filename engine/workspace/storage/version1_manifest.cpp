// The defaults of version 1 that were plain values. These tables are history, and are never edited.
#include "engine/base/literal.h"
#include "engine/operation/names.h"
#include "engine/workspace/storage/manifest.h"
#include "engine/workspace/storage/version1.h"

namespace td::version1 {
namespace {

// By the names of the operations that share them. A parameter that is left out had the default None.
constexpr std::string_view operationDefaults = R"py({
  "welch csd": {"window": "hann", "detrend": "constant", "scaling": "density", "average": "mean"},
  "spectrum": {"window": "hann", "scaling": "amplitude", "detrend": False},
  "coherence transfer_function": {"window": "hann", "detrend": "constant"},
  "spectrogram": {"window": "hann", "detrend": "constant", "scaling": "density", "pool": "peak"},
  "stft": {"window": "hann", "detrend": False, "scaling": "spectrum"},
  "fft ifft fft2 ifft2 fftn ifftn": {"norm": "backward", "centered": False},
  "rfft irfft rfft2 irfft2 rfftn irfftn": {"norm": "backward"},
  "fftfreq rfftfreq": {"n": 1024, "d": 1, "dtype": "float64"},
  "butterworth": {"order": 4, "zero_phase": True},
  "detrend": {"type": "linear"},
  "taper": {"window": "hann"},
  "convolve correlate": {"mode": "full"},
  "svd": {"full_matrices": False},
  "pca": {"axis": 0, "center": True},
  "cp": {"rank": 3, "non_negative": False, "init": "svd", "n_starts": 1, "seed": 0, "max_iter": 1000,
      "tol": 1e-08},
  "cp_sweep": {"ranks": (1, 2, 3, 4, 5), "non_negative": False, "init": "svd", "n_starts": 1, "seed": 0,
      "max_iter": 1000, "tol": 1e-08},
  "tucker": {"rank": (3,), "max_iter": 100, "tol": 1e-08},
  "evidence": {"of": "svd"},
  "solve_triangular": {"lower": False, "transpose": False, "unit_diagonal": False, "left": True},
  "lu_solve": {"transpose": False, "conjugate": False},
  "full_piv_lu_solve": {"transpose": False},
  "trace diagonal diag_embed": {"offset": 0},
  "matmul": {"exact": False},
  "einsum": {"subscripts": "...,..."},
  "tensordot": {"axes": 2},
  "dot_general": {"contract": ((), ()), "batch": ((), ())},
  "mode_product unfold fold concatenate stack gather scatter": {"axis": 0},
  "sum prod mean rms max argmax min argmin": {"keepdims": False, "skipna": False},
  "std": {"keepdims": False, "skipna": False, "ddof": 0},
  "cumsum": {"skipna": False},
  "db": {"ref": 1},
  "sel": {"selection": {}},
  "slice": {"step": 1},
  "getitem": {"index": (...,)},
  "with_unit": {"unit": "", "scale": 1},
  "reshape": {"shape": (-1,)},
  "pad": {"widths": (0,), "interior": (0,)},
  "tril triu": {"k": 0},
  "astype": {"dtype": "float64"},
  "zeros ones": {"shape": (64, 64), "dtype": "float64"},
  "full": {"shape": (64, 64), "fill_value": 1, "dtype": "float64"},
  "eye": {"n": 16, "k": 0, "dtype": "float64"},
  "linspace": {"start": 0, "stop": 1, "num": 50, "endpoint": True, "dtype": "float64"},
  "random": {"shape": (64, 64), "seed": 0, "distribution": "normal", "dtype": "float64"},
  "tone": {"frequency": 440, "fs": 8000, "duration": 1, "amplitude": 1, "phase": 0, "dtype": "float64"},
  "chirp": {"f0": 100, "f1": 2000, "fs": 8000, "duration": 1, "amplitude": 1, "phase": 0, "dtype": "float64"},
})py";

constexpr std::string_view formatDefaults = R"py({
  "Text table": {"header": True, "skiprows": 0, "encoding": "utf-8"},
  "Excel workbook": {"header": True, "skiprows": 0},
  "HDF5": {"follow_links": False},
  "Raw samples": {"offset": 0},
})py";

constexpr std::string_view viewDefaults = R"py({
  "at": {}, "x_scale": "linear", "y_scale": "linear", "peaks": 0, "bins": 64, "linked": False, "font_size": 9,
  "show_title": True, "in_report": True,
})py";

constexpr std::string_view reportDefaults = R"py({
  "sections": ("notes", "inputs", "figures", "results", "steps", "versions", "script"), "paper": "A4",
})py";

Arguments defaultsOf(const std::string& operation) {
  static const auto* const table = new Value(parseLiteral(operationDefaults));
  for (const auto& [names, defaults] : table->map()) {
    if (isAmong(operation, names)) return defaults.map();
  }
  return {};
}

/// `entry` with `defaults` beneath its settings, all of which were given.
Value::Map completed(Value::Map entry, const std::string& key, const Arguments& defaults) {
  const Arguments settings = withContext(key, [&] { return lookUp(entry, key).map(); });
  Value::List given;
  for (const auto& [name, value] : settings) given.emplace_back(name);
  return overlaid(std::move(entry), {{key, overlaid(defaults, settings)}, {"given", given}});
}

/// What an embedded file was like before it was labelled, which version 1 did not keep: as far as the labels
/// can be taken off again.
Value asRead(const Value& array, const Arguments& arguments) {
  Description description = descriptionIn(array);
  if (arguments.at("path").is<Value::List>() && description.rank() > 0)
    description.axes.erase(description.axes.begin());
  if (arguments.contains("unit")) description.unit = {};
  const Value& rate = lookUp(arguments, "fs");
  for (Axis& axis : description.axes) {
    if (!rate.isNone() && axis.isEven() && axis.unit == Unit("s") && axis.spacing == 1 / rate.real())
      axis = {.name = axis.name, .size = axis.size, .base = axis.base * rate.real()};
  }
  return descriptionEntry(description);
}

Value upgradedStep(const Value::Map& saved) {
  const Value& operation = lookUp(saved, "operation");
  Value::Map entry =
      completed(saved, "arguments", operation.isNone() ? Arguments() : defaultsOf(operation.text()));
  if (!operation.isNone() && !isReservedName(operation.text())) entry["external"] = true;
  const Value& array = lookUp(saved, "array");
  const Arguments& arguments = saved.at("arguments").map();
  if (array.isNone()) {
    entry["from_version"] = 1;
  } else if (arguments.contains("path")) {
    entry.insert({{"embedded", true}, {"as_read", asRead(array, arguments)}});
  }
  return entry;
}

}  // namespace

bool isAmong(const std::string& name, std::string_view names) {
  return fmt::format(" {} ", names).find(" " + name + " ") != std::string::npos;
}

Value upgraded(const Value& manifest) {
  Value::List steps;
  for (const Value& step : required(manifest, "steps").list()) steps.push_back(upgradedStep(step.map()));
  Value::List views;
  const Value ofViews = parseLiteral(viewDefaults);
  for (const Value& view : required(manifest, "views").list())
    views.emplace_back(completed(view.map(), "options", ofViews.map()));
  const Value& options = lookUp(manifest.map(), "report");
  const Value::Map report = completed({{"options", options.isNone() ? Value::Map() : options}}, "options",
                                      parseLiteral(reportDefaults).map());
  return overlaid(manifest.map(), {{"steps", steps}, {"views", views}, {"report", report}});
}

Arguments readingDefaults(const std::string& format) {
  const Value table = parseLiteral(formatDefaults);
  return table.map().contains(format) ? table.map().at(format).map() : Arguments();
}

}  // namespace td::version1
