"""What slow work says that it is doing."""

import threading
import time

import pytest

from graphviz_core.ir.progress import activity
from graphviz_core.view.jobs import Job


def test_an_activity_tells_of_its_part_only_while_that_lasts():
    with activity("Exporting") as outer:
        with activity(), activity("Folding") as show:
            show("step 256")
            assert outer.text == "Exporting · Folding: step 256"
        with pytest.raises(KeyError), activity("Writing"):
            raise KeyError
        assert outer.text == "Exporting"


def test_a_part_of_the_same_name_is_not_named_twice():
    with activity("Folding") as outer, activity("Folding") as show:
        show("step 1")
        assert outer.text == "Folding: step 1"


def test_a_name_from_a_file_cannot_steer_a_terminal():
    with activity("Reading a\x1b[2J\n.pb") as reading:
        assert reading.text == r"Reading a\x1b[2J\n.pb"


def test_a_job_is_a_part_of_what_waits_for_it_and_of_nothing_else():
    release, heard = threading.Event(), threading.Event()

    def work():
        with activity("Inferring"):
            heard.set()
            release.wait()

    job = Job(work, "Comparing")
    with activity("Exporting") as outer:
        job.wait(0)
        heard.wait()
        assert (outer.text, job.progress) == ("Exporting", "Comparing · Inferring…")
        release.set()

        def look():
            while not outer.part:
                time.sleep(0.001)
            return outer.text

        assert Job(look, "Folding").result() == "Exporting · Folding"
