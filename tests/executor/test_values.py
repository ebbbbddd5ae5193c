"""What data libraries return arrives as JSON."""

import json

import pytest

from agentevolver.tool.values import as_json


@pytest.mark.slow
def test_numpy_and_pandas_values_become_plain_json():
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    table = pd.DataFrame(
        {
            "shop": ["a", "a"],
            "day": pd.to_datetime(["2024-01-02", None]),
            "sold": pd.array([3, None], "Int64"),
        }
    )
    result = {
        "scalars": [np.int64(3), np.bool_(True), np.float32("nan"), pd.NA, pd.NaT],
        "array": np.array([[1, np.inf]]),
        "table": table,
        "column": table["sold"],
        "grouped": table.groupby("shop")[["sold"]].sum(),
        "keys": {np.int64(1): pd.Timestamp("2024-01-02")},
    }

    assert json.loads(json.dumps(as_json(result), allow_nan=False)) == {
        "scalars": [3, True, None, None, None],
        "array": [[1, None]],
        "table": [
            {"shop": "a", "day": "2024-01-02T00:00:00", "sold": 3},
            {"shop": "a", "day": None, "sold": None},
        ],
        "column": [3, None],
        "grouped": [{"shop": "a", "sold": 3}],
        "keys": {"1": "2024-01-02T00:00:00"},
    }
