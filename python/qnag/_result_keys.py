"""Every key that a result can have, for editors and type checkers. docs/commands.md says what each means."""

from __future__ import annotations

from typing import Any, Literal


class ResultKeys:
    """A result has only the keys that apply to its job. A number that is not finite is None."""

    # Every job
    kind: str
    format: int
    command: str
    finding: str
    optimizer: str
    value: float
    parameters: dict[str, float]
    steps: int
    evaluations: int
    stop_reason: str
    lr: float
    seconds: float
    out: str | None

    # A comparison, several starts, a trace, minibatches, or a run that diverged
    runs: list[dict[str, Any]]
    best_run: int
    starts: dict[str, Any]
    trajectory: list[dict[str, Any]]
    batch: int
    diagnosis: str
    stable_lr: float

    # A circuit, and its shots
    qubits: int
    method: str
    exactness: Literal["exact", "sampled"]
    device: str
    std_error: float
    exact_value: float | None
    total_shots: int

    # An energy, or a molecule
    ground_energy: float
    reachable_energy: float
    hf_energy: float
    is_hartree_fock: bool
    spin_squared: float
    spin_penalty: float

    # maxcut
    expected_cut: float
    optimal_cut: float | None
    best_cut: float
    partition: list[list[str]]

    # train: the table and the model
    label: str
    rows: int
    train_rows: int
    test_rows: int
    features: int
    columns: list[str]
    left_out: list[dict[str, str]]
    unlabelled_rows: int
    weightless_rows: int
    copied_rows: int
    repeats_by_nature: bool
    filled_cells: int
    groups: int
    model: str
    classes: list[str]
    parameter_count: int
    classical_parameter_count: int
    penalty: float
    start_width: float
    validation: list[dict[str, float]]

    # train: the scores
    train_accuracy: float
    test_accuracy: float
    cv_accuracy: float
    constant_accuracy: float
    baseline_accuracy: float
    classical_accuracy: float
    train_r2: float
    test_r2: float
    cv_r2: float
    constant_r2: float
    baseline_r2: float
    classical_r2: float
    accuracy_interval: list[float] | None
    r2_interval: list[float] | None
    fold_scores: list[float]
    verdicts: dict[str, str]
    confusion: list[list[int]]
    recall: list[float]
