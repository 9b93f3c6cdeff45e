#include "qnag/commands/request_file.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "qnag/base/text.h"

namespace qnag {
namespace {

// In the order of JobRequest.
constexpr std::array kCommands = {"train", "descend", "minimize", "maxcut"};

std::string* path_in(const Option& option) {
  if (const auto* const source = std::get_if<Source*>(&option.field)) {
    const bool is_built_in = option.key() == "circuit" && is_built_in_circuit((*source)->path);
    return (*source)->text || (*source)->object || is_built_in ? nullptr : &(*source)->path;
  }
  if (option.trait != Option::kMayBeFile) return nullptr;
  std::string* const point = std::get<std::string*>(option.field);
  return *point == "zeros" || *point == "random" ? nullptr : point;
}

}  // namespace

std::string command_of(const JobRequest& request) { return kCommands[request.index()]; }

Options options_of(JobRequest& request) {
  return std::visit([](auto& own) { return options_of(own); }, request);
}

RunOptions& run_options_of(JobRequest& request) {
  return std::visit([](auto& own) -> RunOptions& { return own.run; }, request);
}

JobRequest request_for(const std::string& command) {
  for (const JobRequest& request :
       std::array<JobRequest, 4>{TrainRequest(), DescendRequest(), MinimizeRequest(), MaxcutRequest()}) {
    if (command_of(request) == command) return request;
  }
  reject("{} is not a command that optimizes", quote(command));
}

Json request_to_json(JobRequest request) {
  Json json = {{"command", command_of(request)}};
  for (const Option& option : options_of(request)) {
    std::string* const path = path_in(option);
    if (std::error_code ignored; path != nullptr && std::filesystem::exists(*path, ignored))
      *path = std::filesystem::absolute(*path).string();
    json[option.key()] = option_to_json(option);
  }
  return json;
}

void require_same_job(const std::string& command, const Options& options, Team& team) {
  if (team.size() == 1) return;
  const bool compares_inputs = std::ranges::count(kCommands, command) > 0;  // the session compares them
  Json mine = {{"command", command}};
  for (const Option& option : options) {
    if (!option.help.empty() && !(compares_inputs && std::holds_alternative<Source*>(option.field)))
      mine[option.key()] = option_to_json(option);
  }
  const std::vector<std::string> all = team.exchange(to_text(mine));
  const Json first = Json::parse(all[0]);
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    const Json other = Json::parse(all[rank]);
    for (const auto& item : first.items()) {
      if (other.value(item.key(), Json()) == item.value()) continue;
      reject("ranks share one job, but {} is {} on rank 0 and {} on rank {}; start different jobs one by one",
             item.key(), to_text(item.value()), to_text(other.value(item.key(), Json())), rank);
    }
  }
}

JobRequest request_from_json(const Json& json) {
  JobRequest request = request_for(json.value("command", ""));
  for (const Option& option : options_of(request)) {
    if (json.contains(option.key())) option_from_json(option, json[option.key()]);
  }
  return request;
}

}  // namespace qnag
