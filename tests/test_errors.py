from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import clinic

from workup import Cascade, Notice
from workup.errors import notify, without_notices


def test_a_notice_points_at_the_callers_line():
    with pytest.warns(Notice, match="has no price") as notices:
        Cascade({"scan": 1}, belief="gaussian", planner="greedy").fit(*clinic(40))
    assert {notice.filename for notice in notices} == {__file__}


def test_silence_in_one_thread_leaves_the_notices_of_another(recwarn):
    with without_notices(), ThreadPoolExecutor(1) as other:
        notify("hidden")
        other.submit(notify, "shown").result()
    assert [str(notice.message) for notice in recwarn] == ["shown"]
