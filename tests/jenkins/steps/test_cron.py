import pytest

from jtrans.jenkins.steps.cron import CronError, schedules
from jtrans.span import Span


def parsed(spec, seed="Jenkinsfile"):
    return schedules(spec, seed, Span.point("Jenkinsfile"))


@pytest.mark.parametrize(
    ("spec", "cron"),
    [
        ("0 4 * * 1-5", "0 4 * * 1-5"),
        ("*/15 * * * *", "*/15 * * * *"),
        ("0 0 * * 5-7", "0 0 * * 0,5,6"),
        ("0 0 1 * 0-6", "0 0 1 * *"),
    ],
)
def test_plain_lines(spec, cron):
    assert [schedule.cron for schedule in parsed(spec)] == [cron]


def test_hashes_stay_in_range_and_depend_only_on_the_seed():
    lines = [parsed("H H(2-4) H * *", f"job{number}")[0].cron for number in range(200)]
    minutes, hours, days = ({int(line.split()[at]) for line in lines} for at in range(3))
    assert len(minutes) > 40
    assert hours == {2, 3, 4}
    assert days <= set(range(1, 29))
    assert lines[0] == parsed("H H(2-4) H * *", "job0")[0].cron


def test_a_hashed_step_starts_within_the_first_step():
    start, rest = parsed("H/15 * * * *")[0].cron.split("-")
    assert int(start) < 15
    assert rest == "59/15 * * * *"


def test_day_and_weekday_must_both_match():
    (schedule,) = parsed("0 3 1-7 * 7")
    assert (schedule.cron, schedule.weekdays) == ("0 3 1-7 * *", (0,))


def test_zones_comments_and_parameters():
    first, second = parsed("TZ=Asia/Tokyo\n# nightly\n0 1 * * * %MODE=full; SITE=east\n\n@midnight")
    assert (first.timezone, first.parameters) == ("Asia/Tokyo", (("MODE", "full"), ("SITE", "east")))
    assert int(second.cron.split()[1]) <= 2


@pytest.mark.parametrize("spec", ["* * * *", "60 * * * *", "*/0 * * * *", "H/99 * * * *", "5-1 * * * *", "x * * * *"])
def test_bad_lines(spec):
    with pytest.raises(CronError):
        parsed(spec)
