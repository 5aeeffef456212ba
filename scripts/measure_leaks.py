"""Measures how well gradient-boosted trees find adversaries in a data set.

Usage: measure_leaks.py DATASET

It derives features from every table in features/, from the spelling of the
names and from the order of the rows, and prints the test AUC of each role as
JSON. If no attack began, an AUC away from 0.5 shows a leak of the labels.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

NAME_PATTERN = r"x[0-9a-f]{16}"
BLOCK_PATTERN = r"b[0-9a-f]{16}"
MAX_CATEGORY_COUNT = 10
BOOTSTRAP_COUNT = 200


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_json(path, lines=True, dtype=False, convert_dates=False)


def list_matching_columns(table: pd.DataFrame, pattern: str) -> list[str]:
    """Returns the text columns in which an early row matches pattern."""
    head = table.head(1000).select_dtypes(object).astype(str)
    return [name for name in head if head[name].str.match(pattern).any()]


def parse_digits(names: pd.Series) -> pd.Series:
    """Returns the leading hexadecimal digits of names or IDs as numbers."""
    return names.map(lambda name: int(name[1:9], 16) if name else np.nan)


def add_joined_columns(tables: dict[str, pd.DataFrame]) -> None:
    """Adds the comparisons between tables that have exposed labels."""
    if "certificates" in tables and "rounds" in tables:
        keys = ["run_id", "height", "view"]
        decision_times = tables["rounds"].set_index(keys).t_us.astype(float)
        certificates = tables["certificates"]
        joined = certificates.join(decision_times.rename("end_us"), on=keys)
        certificates["decision_lag_us"] = joined.end_us - joined.t_us
    if "blocks" not in tables:
        return

    blocks = tables["blocks"]
    timestamps = blocks.set_index("id").timestamp_s
    blocks["interval_s"] = blocks.timestamp_s - blocks.parent.map(timestamps)
    blocks["is_stale"] = ~blocks.id.isin(tables["chain"].id)

    # An event that follows a block without a delay occurred at its miner.
    blocks["claimed_us"] = blocks.timestamp_s * 1e6
    for name in tables.keys() & {"proposals", "commits", "tips"}:
        events = tables[name][["run_id"]].assign(event_us=tables[name].t_us)
        events = events.astype({"event_us": float}).sort_values("event_us")
        joined = pd.merge_asof(
            blocks.sort_values("claimed_us"), events, by="run_id",
            left_on="claimed_us", right_on="event_us", direction="forward",
        ).set_index("id")
        delays = joined.event_us - joined.claimed_us
        blocks[f"{name}_delay_us"] = blocks.id.map(delays)


def encode_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Returns numbers for the values and the position of each row."""
    values = table.select_dtypes(["number", "bool"]).astype(float)
    values["file_index"] = np.arange(len(table))
    values["run_index"] = table.groupby("run_id").cumcount()
    for name in sorted({"t_us", "round", "height"} & set(table)):
        values[f"{name}_index"] = table.groupby(["run_id", name]).cumcount()
    for name in list_matching_columns(table, BLOCK_PATTERN):
        values[name] = parse_digits(table[name])
    for name in table.select_dtypes(object):
        if table[name].nunique() <= MAX_CATEGORY_COUNT:
            categories = pd.get_dummies(table[name], prefix=name, dtype=float)
            values = values.join(categories)
    return values


def aggregate_by_name(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yields statistics of each name's rows, for each column of names."""
    values = encode_rows(table)
    for column in list_matching_columns(table, NAME_PATTERN):
        names = table[column].str.split(", ").explode()
        rows = values.loc[names.index]
        rows = rows.assign(list_index=names.groupby(level=0).cumcount().values)
        groups = rows.groupby(names.values)
        statistics = groups.agg(["mean", "std", "min", "max"])
        yield statistics.assign(row_count=groups.size())


def build_features(directory: Path) -> pd.DataFrame:
    """Returns a row of features for each name in features/nodes."""
    paths = sorted(directory.glob("features/*.jsonl"))
    tables = {
        path.stem: read_table(path) for path in paths if path.stat().st_size
    }
    add_joined_columns(tables)
    names = tables["nodes"].node
    parts = [parse_digits(names).set_axis(names)]
    for table in tables.values():
        parts += [part.reindex(names) for part in aggregate_by_name(table)]
    return pd.DataFrame(np.column_stack(parts), index=names)


def evaluate_role(nodes: pd.DataFrame, features: pd.DataFrame) -> object:
    """Returns the test AUC, with its standard error over the runs."""
    is_test = nodes.split == "test"
    train, test = nodes[~is_test], nodes[is_test]
    features = features.loc[:, features.loc[train.node].nunique() > 1]
    model = HistGradientBoostingClassifier(max_iter=40, random_state=0)
    model.fit(features.loc[train.node].values, train.is_adversary)
    scores = model.predict_proba(features.loc[test.node].values)[:, 1]

    run_indexes, run_ids = pd.factorize(test.run_id)
    generator = np.random.default_rng(0)
    resampled_aucs = [
        roc_auc_score(
            test.is_adversary, scores,
            sample_weight=generator.poisson(size=len(run_ids))[run_indexes],
        )
        for _ in range(BOOTSTRAP_COUNT)
    ]
    return {
        "auc": round(roc_auc_score(test.is_adversary, scores), 3),
        "standard_error": round(np.std(resampled_aucs), 3),
        "features": features.shape[1],
    }


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    directory = Path(sys.argv[1])
    features = build_features(directory)
    nodes = read_table(directory / "labels/nodes.jsonl")
    nodes = nodes.merge(read_table(directory / "runs.jsonl"))
    print(json.dumps({
        role: evaluate_role(role_nodes, features)
        for role, role_nodes in nodes[nodes.is_observed].groupby("role")
        if role_nodes.is_adversary.any()
    }))


if __name__ == "__main__":
    main()
