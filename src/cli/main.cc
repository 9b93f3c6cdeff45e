#include <csignal>
#include <cstdio>
#include <new>

#include "cli/command.h"
#include "cli/terminal.h"
#include "qnag/base/interrupt.h"
#include "qnag/base/threads.h"
#include "qnag/runs/ranks.h"

namespace qnag::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

void stop_on_signals() {
  struct sigaction action = {};
  action.sa_handler = [](int) { request_stop(); };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then one more full disk
}

int run(const std::vector<std::string>& arguments, Ranks& ranks) {
  const std::vector<Command> commands = all_commands();
  Call call;
  const Command* const command = parse_arguments(commands, arguments, call);
  if (command == nullptr) return 0;
  require_same_job(command->name, command->options, ranks);
  if (ranks.rank() > 0 && !command->uses_all_ranks) return 0;
  if (ranks.rank() == 0) call.context = terminal_context();
  call.context.team = &ranks;
  set_thread_count(call.threads.value_or(ranks.fair_thread_count()));
  try {
    const Status status = command->run(call);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error("the output could not be written");
    return static_cast<int>(status);
  } catch (const Interrupted&) {
    if (call.json && ranks.rank() == 0) print("{\"stop_reason\":\"interrupted\"}\n");
    throw;
  }
}

}  // namespace
}  // namespace qnag::cli

int main(int argc, char** argv) {
  using namespace qnag;
  Ranks ranks;
  const auto fail = [&](const char* message, int status) {
    ranks.fail([&] { cli::tell(std::string("qnag: ") + message); }, status);
    return status;
  };
  try {
    ranks.join();
    cli::stop_on_signals();
    return cli::run({argv + 1, argv + argc}, ranks);
  } catch (const InputError& error) {
    return fail(error.what(), cli::kBadInput);
  } catch (const Interrupted& error) {
    return fail(error.what(), static_cast<int>(Status::interrupted));
  } catch (const std::bad_alloc&) {
    return fail("out of memory", cli::kFailed);
  } catch (const std::exception& error) {
    return fail(error.what(), cli::kFailed);
  }
}
