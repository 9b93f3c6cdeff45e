#include <array>
#include <cmath>
#include <numbers>

#include "qnag/expr/graph.h"

namespace qnag {
namespace {

double sign_of(double x) { return x == 0 ? 0 : std::isnan(x) ? x : std::copysign(1.0, x); }
double flat(double /*x*/, double /*value*/) { return 0; }

// Each row: name, alias, y = f(x), and dy/dx from x and y.
constexpr auto kFunctions = std::to_array<Function>({
    {"sin", "", [](double x) { return std::sin(x); }, [](double x, double) { return std::cos(x); }},
    {"cos", "", [](double x) { return std::cos(x); }, [](double x, double) { return -std::sin(x); }},
    {"tan", "", [](double x) { return std::tan(x); }, [](double, double y) { return 1 + y * y; }},
    {"arcsin", "asin", [](double x) { return std::asin(x); },
     [](double x, double) { return 1 / std::sqrt(1 - x * x); }},
    {"arccos", "acos", [](double x) { return std::acos(x); },
     [](double x, double) { return -1 / std::sqrt(1 - x * x); }},
    {"arctan", "atan", [](double x) { return std::atan(x); },
     [](double x, double) { return 1 / (1 + x * x); }},
    {"sinh", "", [](double x) { return std::sinh(x); }, [](double x, double) { return std::cosh(x); }},
    {"cosh", "", [](double x) { return std::cosh(x); }, [](double x, double) { return std::sinh(x); }},
    {"tanh", "", [](double x) { return std::tanh(x); }, [](double, double y) { return 1 - y * y; }},
    {"exp", "", [](double x) { return std::exp(x); }, [](double, double y) { return y; }},
    {"log", "ln", [](double x) { return std::log(x); }, [](double x, double) { return 1 / x; }},
    {"log2", "", [](double x) { return std::log2(x); },
     [](double x, double) { return std::numbers::log2e / x; }},
    {"log10", "", [](double x) { return std::log10(x); },
     [](double x, double) { return std::numbers::log10e / x; }},
    {"sqrt", "", [](double x) { return std::sqrt(x); }, [](double, double y) { return 0.5 / y; }},
    {"abs", "", [](double x) { return std::abs(x); }, [](double x, double) { return sign_of(x); }},
    {"sign", "", sign_of, flat},
    {"floor", "", [](double x) { return std::floor(x); }, flat},
    {"ceiling", "ceil", [](double x) { return std::ceil(x); }, flat},
    // Qiskit writes conj() when it inverts a gate. Angles are real, so it changes nothing.
    {"conj", "", [](double x) { return x; }, [](double, double) { return 1.0; }},
});

}  // namespace

std::span<const Function> function_table() { return kFunctions; }

const Function* find_function(std::string_view name) {
  for (const Function& function : kFunctions) {
    if (name == function.name || (!name.empty() && name == function.alias)) return &function;
  }
  return nullptr;
}

}  // namespace qnag
