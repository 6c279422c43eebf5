"""Helpers that the caller never waits for."""

import os
import sys
import time
from contextlib import closing

import numpy as np

from geoml.engine.helpers import Helpers
from geoml.engine.threads import map_in_threads


def divided(item, shared):
    return os.getpid(), shared / item


def test_answers_come_from_other_processes_and_a_failure_is_left_to_the_caller():
    with closing(Helpers(divided, 12, count=2)) as helpers:
        for item in (0, 3, 4):
            helpers.offer(f"by {item}", item)
        deadline = time.monotonic() + 60
        while len(helpers._answers) < 3 and time.monotonic() < deadline:
            time.sleep(0.02)
    assert helpers.answer("by 0") is None
    process, quotient = helpers.answer("by 3")
    assert process != os.getpid()
    assert quotient == 4


def test_helpers_of_two_reports_at_once_leave_the_interpreter_as_it_was():
    usual = sys.getswitchinterval()
    first = Helpers(divided, 12, count=2)
    second = Helpers(divided, 12, count=2)
    first.close()
    second.close()
    assert sys.getswitchinterval() == usual


def test_threads_treat_floating_point_errors_as_their_caller_does():
    with np.errstate(all="ignore"):
        assert map_in_threads(lambda _: np.geterr()["over"], [1, 2, 3], cores=2) == ["ignore"] * 3
