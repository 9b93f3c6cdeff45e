#pragma once

#include "qnag/commands/requests.h"
#include "qnag/learn/model.h"
#include "qnag/problems/energy.h"
#include "qnag/runs/session.h"
#include "qnag/table/training_table.h"

namespace qnag {

/// Runs one command that optimizes. The session must have been made for the same request.
Outcome run_command(const TrainRequest& request, Session& session);
Outcome run_command(const DescendRequest& request, Session& session);
Outcome run_command(const MinimizeRequest& request, Session& session);
Outcome run_command(const MaxcutRequest& request, Session& session);

/// `minimize` on a circuit and an observable that are already read.
Outcome minimize_problem(Session& session, EnergyProblem problem, const std::string& name);

/// An objective that the caller supplies.
struct OwnObjective {
  std::function<std::unique_ptr<Objective>(Team&)> make;
  std::vector<std::string> names;
  bool is_noisy = false;
  bool takes_shots = false;
};
Outcome minimize_objective(Session& session, const OwnObjective& own);

struct Trained {
  Outcome outcome;
  std::optional<Model> model;  ///< none if every run diverged
};

/// `train` on a table that is already read. `earlier` is the model in --init, with the table's columns.
Trained train_on(const TrainingTable& table, const TrainRequest& request, Session& session,
                 bool with_baselines, const Model* earlier = nullptr);

}  // namespace qnag
