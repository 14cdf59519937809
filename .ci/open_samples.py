"""Check that an installed foldlens carries its samples and lessons, and that its app starts on them."""

from importlib.resources import files

from streamlit.testing.v1 import AppTest

from graphviz_core.lessons.course import load_course
from graphviz_core.view.pages.samples import FIRST_SAMPLE, samples

assert "site-packages" in str(files("graphviz_core"))
assert FIRST_SAMPLE in samples()
assert load_course(None).lessons
app = AppTest.from_file(str(files("graphviz_core") / "ui" / "script.py"), default_timeout=60).run()
assert not app.exception, app.exception
assert not app.error, app.error[0].value
print(f"The installed app starts, with {len(samples())} samples.")
