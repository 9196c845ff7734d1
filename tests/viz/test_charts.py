import math
import sys

import pytest

from micrograd_plus.viz.pages.charts import Axis, round_up
from micrograd_plus.viz.ranges import spaced

LARGEST = sys.float_info.max


def texts(axis):
    return [text for _, text in axis.shown()["ticks"]]


@pytest.mark.parametrize(
    "numbers",
    [
        [-LARGEST, LARGEST],
        [1.4e308, 1.79e308],
        [LARGEST, LARGEST],
        [1e17, 1e17],
        [1e12, 1e12 + 3],
        [1.0, math.nextafter(1.0, 2)],
        [1e-320, 5e-320],
        [0.0, 5e-324],
    ],
)
def test_any_range_gets_distinct_ticks_in_their_true_places(numbers):
    axis = Axis.around("x", numbers)
    low, high = axis.positions(numbers)
    assert 0 <= low <= high <= 1000 and (low < high) == (numbers[0] < numbers[1])
    assert len(set(texts(axis))) == len(texts(axis)) >= 2
    assert all(axis.position(float(text)) == place for place, text in axis.shown()["ticks"])


def test_tick_texts():
    assert texts(Axis("x", -0.1, 0.35)) == ["-0.1", "0", "0.1", "0.2", "0.3"]
    assert texts(Axis("x", 0, 40_000)) == ["0", "10k", "20k", "30k", "40k"]
    assert texts(Axis("x", 1e12, 1e12 + 4)) == ["1000000000000", "1000000000002", "1000000000004"]
    assert texts(Axis("x", 0, 2.6e-320)) == ["0", "1e-320", "2e-320"]


def test_a_log_axis_may_span_all_the_floats():
    assert Axis("x", 1e-300, 1e300, is_log=True).positions([1e-300, 1.0, 1e300]) == [0, 500, 1000]


def test_rounding_up_and_spacing_stay_finite():
    assert list(map(round_up, [0.3, 100, 5e-324, 1.5e308])) == [0.5, 100, 5e-324, LARGEST]
    assert spaced(-1e308, 1e308, 3) == [-1e308, 0, 1e308]
