"""Filling in the templates of this folder. Every value is escaped unless a template says otherwise."""

from pathlib import Path


def render(template: str, **values: object) -> str:
    import jinja2  # slow to import, and the app starts without it

    source = Path(__file__).with_name(template).read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(source).render(values)
