"""Helpers that the caller never waits for."""

import os
import time
from contextlib import closing

from geoml.engine.helpers import Helpers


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
