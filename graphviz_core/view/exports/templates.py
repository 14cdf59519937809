"""Filling in the templates of this folder. Every value is escaped unless a template says otherwise."""

from pathlib import Path


def render(template: str, **values: object) -> str:
    import jinja2  # slow to import, and the app starts without it

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template(template).render(values)
