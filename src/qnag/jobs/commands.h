#pragma once

#include "qnag/jobs/session.h"
#include "qnag/problems/model.h"
#include "qnag/table/training_table.h"

namespace qnag {

Outcome descend(Session& session);
Outcome minimize_energy(Session& session);
Outcome maximize_cut(Session& session);
Outcome train(Session& session);

struct Trained {
  Outcome outcome;
  std::optional<Model> model;  ///< none if every run diverged
};

/// `train` on a table that is already read.
Trained train_on(const TrainingTable& table, Session& session, bool with_baseline);

}  // namespace qnag
