#pragma once

#include "qnag/jobs/session.h"
#include "qnag/problems/energy.h"
#include "qnag/problems/model.h"
#include "qnag/table/training_table.h"

namespace qnag {

Outcome descend(Session& session);
Outcome minimize_energy(Session& session);
Outcome maximize_cut(Session& session);
Outcome train(Session& session);

/// `minimize` on a circuit and an observable that are already read.
Outcome minimize_problem(Session& session, const EnergyProblem& problem, const std::string& name);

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
  Vector losses;               ///< of its run, at the start and after each step
};

/// `train` on a table that is already read. `earlier` is the model in --init, with the table's columns.
Trained train_on(const TrainingTable& table, Session& session, bool with_baselines,
                 const Model* earlier = nullptr);

}  // namespace qnag
