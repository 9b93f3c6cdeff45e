#include <algorithm>
#include <span>

#include "cli/command.h"
#include "cli/terminal.h"

namespace qnag::cli {

namespace {

Status run(const Request& request) {
  const Json result = sample_circuit(request.settings, request.context);
  if (request.json) {
    print(to_text(result) + "\n");
    return Status::done;
  }
  constexpr std::size_t kMostShown = 32;
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  for (const auto& item : result["counts"].items()) counts.emplace_back(item.key(), item.value());
  std::ranges::stable_sort(counts, std::greater<>(), [](const auto& entry) { return entry.second; });
  std::vector<std::vector<std::string>> rows = {{"outcome", "count", "share"}};
  for (const auto& [key, count] : std::span(counts).first(std::min(counts.size(), kMostShown))) {
    rows.push_back({key, std::to_string(count),
                    fmt::format("{:.4f}", static_cast<double>(count) / result["shots"].get<double>())});
  }
  print(aligned(rows));
  if (counts.size() > kMostShown)
    print(fmt::format("  and {} rarer outcomes; --json lists them all\n", counts.size() - kMostShown));
  return Status::done;
}

}  // namespace

Command sample_command() {
  return {"sample",
          "Run a circuit and count its outcomes",
          {"qnag sample examples/teleport.qasm --shots 10000"},
          joined({{{"circuit", Flag::Type::text, "",
                    "OpenQASM 2 or 3; with no measurement, every qubit is measured"},
                   at_flag()},
                  hardware_flags("Default 1000")}),
          run};
}

}  // namespace qnag::cli
