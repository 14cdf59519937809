"""`foldlens lessons`: list and check the lessons, or write one as a handout."""

from argparse import Namespace
from pathlib import Path

from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.terminal import print_json, print_line, print_table, print_warning
from graphviz_core.files.writing import write_whole
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.lessons.course import load_course
from graphviz_core.view.exports.handout import handout


def run(args: Namespace) -> int:
    if args.output and not (args.lesson and args.output.lower().endswith(".html")):
        raise FoldlensError("A handout needs a lesson and an .html file: foldlens lessons 5 -o handout.html")
    course = load_course(Path(args.lessons) if args.lessons else None)
    for fault in course.faults:
        print_warning(fault)
    chosen = [course.find(args.lesson)] if args.lesson else list(course.lessons.values())
    if args.output:
        write_whole(args.output, handout(chosen[0]).encode())
    rows = [
        {"number": course.number_of(lesson), "name": lesson.name, "title": lesson.title} for lesson in chosen
    ]
    if args.json:
        print_json({"lessons": rows, "broken": course.faults, "output": args.output})
    elif args.output:
        print_line(f"Wrote {args.output}.")
    else:
        print_table(["#", "Lesson", "Title"], ([*map(str, row.values())] for row in rows), numbers=["#"])
    return FINDING if course.faults and not args.lesson else SUCCESS
