#include "qnag/runs/ranks.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

#include "qnag/base/error.h"
#include "qnag/base/text.h"
#include "qnag/base/threads.h"

#ifdef QNAG_HAS_MPI
#include <mpi.h>
#endif

namespace qnag {
namespace {

// Reads the variables that are set by the launchers of Open MPI, MPICH, Intel MPI and MVAPICH, and by Slurm's
// srun with PMIx.
double launched_ranks() {
  const auto number = [](const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? -1 : parse_number(value).value_or(-1);
  };
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"}) {
    if (number(name) >= 1) return number(name);
  }
  return number("PMIX_RANK") >= 0 ? std::max(1.0, number("SLURM_STEP_NUM_TASKS")) : 1;
}

}  // namespace

int Ranks::fair_thread_count() const {
  return size_ == 1 ? 0
                    : std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_machine_, 1,
                                 thread_count());
}

#ifdef QNAG_HAS_MPI

namespace {

int as_count(std::size_t count) {
  if (!std::in_range<int>(count)) throw Error("a message between ranks is larger than MPI allows");
  return static_cast<int>(count);
}

std::string library_name() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return printable(text.substr(0, text.find_first_of(std::string_view(",\n\0", 3))));
}

}  // namespace

void Ranks::join() {
  const double launched = launched_ranks();
  if (launched == 1) return;
  int number = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &number);
  MPI_Comm_rank(MPI_COMM_WORLD, &number);
  rank_ = number;
  MPI_Comm_size(MPI_COMM_WORLD, &number);
  size_ = number;
  if (size_ == 1) {  // each would run the whole job, and write the same folder
    MPI_Finalize();
    reject(
        "the launcher started {} ranks, but qnag's MPI library finds only this one; start it with the mpirun "
        "of the MPI that it was built with, which is {}",
        launched, library_name());
  }
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &ranks_on_machine_);
  MPI_Comm_free(&machine);
}

Ranks::~Ranks() {
  if (size_ > 1) MPI_Finalize();
}

std::vector<std::string> Ranks::exchange(const std::string& mine) {
  if (size_ == 1) return {mine};
  const int length = as_count(mine.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts;
  std::string all;
  for (const int each : lengths) {
    starts.push_back(as_count(all.size()));
    all.append(each, '\0');
  }
  MPI_Allgatherv(mine.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                 MPI_COMM_WORLD);
  std::vector<std::string> messages(size_);
  for (std::size_t member = 0; member < size_; ++member)
    messages[member] = all.substr(starts[member], lengths[member]);
  return messages;
}

// The parts are gathered, not reduced: MPI would add them in an order that depends on the number of ranks.
void Ranks::complete(std::span<double> values, std::size_t parts) {
  if (size_ == 1) return;
  std::vector<int> starts(size_);
  std::vector<int> lengths(size_);
  for (std::size_t member = 0; member < size_; ++member) {
    starts[member] = as_count(values.size() / parts * share_start(parts, member));
    lengths[member] = as_count(values.size() / parts * share_start(parts, member + 1)) - starts[member];
  }
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, values.data(), lengths.data(), starts.data(), MPI_DOUBLE,
                 MPI_COMM_WORLD);
}

void Ranks::fail(const std::function<void()>& report, int status) const {
  // Most failures are the same on every rank. Then rank 0 ends the job before the others repeat its message.
  if (rank_ > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  report();
  if (size_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
}

#else

void Ranks::join() {
  if (launched_ranks() > 1)
    reject("this qnag was built without MPI; build it from source with libopenmpi-dev installed");
}

Ranks::~Ranks() = default;
std::vector<std::string> Ranks::exchange(const std::string& mine) { return {mine}; }
void Ranks::complete(std::span<double> /*values*/, std::size_t /*parts*/) {}
void Ranks::fail(const std::function<void()>& report, int /*status*/) const { report(); }

#endif

}  // namespace qnag
