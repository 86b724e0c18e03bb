from benchmarks.harness import Row
from benchmarks.scoring import share


def test_a_share_of_no_posts_is_left_blank_and_misses_no_target():
    row = Row("earthquake", share([True, False]), ">= 0.9", "", share([]), share([True]))
    assert row.cells() == ["earthquake", "0.5 MISSED", "", "1", ">= 0.9", ""]
