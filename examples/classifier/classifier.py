"""Trains a classifier of Byzantine validators, and scores the test split.

Usage: classifier.py DATASET SCORES_CSV
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

KEY_COLUMNS = ["run_id", "node"]


def read_table(directory: Path, name: str) -> pd.DataFrame:
    return pd.read_json(directory / f"{name}.jsonl", lines=True)


def compute_run_features(votes: pd.DataFrame) -> pd.DataFrame:
    """Returns a row of features for each validator of one run."""
    signs = votes.verdict.map({"accept": 1, "reject": -1, "absent": 0})
    verdicts = votes.assign(sign=signs).pivot_table(
        index="round", columns="node", values="sign", fill_value=0
    )
    majorities = np.sign(verdicts.sum(axis="columns"))
    dissents = (verdicts.mul(majorities, axis="index") < 0).astype(float)

    # Honest errors are independent, whereas colluders dissent together.
    correlations = dissents.corr().fillna(0)
    other_correlations = correlations.mask(np.eye(len(correlations)) == 1)
    dissent_rates = dissents.mean()
    return pd.DataFrame({
        "dissent_rate": dissent_rates,
        "excess_dissent_rate": dissent_rates - dissent_rates.median(),
        "max_correlation": other_correlations.max(),
        "absence_rate": (verdicts == 0).mean(),
    })


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    directory, scores_path = Path(sys.argv[1]), Path(sys.argv[2])

    votes = read_table(directory, "features/votes")
    features = pd.concat(
        {
            run_id: compute_run_features(run_votes)
            for run_id, run_votes in votes.groupby("run_id")
        },
        names=KEY_COLUMNS,
    )
    labels = read_table(directory, "labels/nodes")
    labels = labels.merge(read_table(directory, "runs"))
    labels = labels.set_index(KEY_COLUMNS).loc[features.index]

    is_train = labels.split == "train"
    model = HistGradientBoostingClassifier(max_depth=3, random_state=0)
    model.fit(features[is_train], labels.is_adversary[is_train])

    test_features = features[labels.split == "test"]
    probabilities = model.predict_proba(test_features)[:, 1]
    scores = pd.Series(probabilities, test_features.index, name="score")
    scores.to_csv(scores_path)
    print(f"trained on {is_train.sum()} validators, scored {len(scores)}")


if __name__ == "__main__":
    main()
