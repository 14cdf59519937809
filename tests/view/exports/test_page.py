"""Which pictures an offline page holds."""

import base64
import gzip
import json

from graphviz_core.dialects.loading import parse
from graphviz_core.view.exports.page import canvas_parts, html_page
from graphviz_core.view.viewer import ModelViewer
from tests.work import calls_made


def nested(depth):
    """A chain, with each node in the scope of the one before it."""
    scopes = [f"s{level}" for level in range(depth)]
    links = (f"x{n + 1} = Neg(x{n}, name='{'/'.join(scopes[: n + 1])}/neg')" for n in range(depth))
    return ModelViewer(parse("\n".join(["x0 = float32[2]", *links])))


def test_the_work_grows_with_the_depth_and_not_with_its_square():
    """Only reading the names, which are 16 times as long in all, may take more than 4 times as much."""
    html_page(nested(2))  # imports and caches
    shallow, deep = nested(25), nested(100)
    assert calls_made(lambda: html_page(deep)) < 6 * calls_made(lambda: html_page(shallow))


def test_every_group_in_sight_opens_although_each_is_drawn_alone_only_once():
    data = json.loads(gzip.decompress(base64.b64decode(canvas_parts(nested(12))["answers"])))
    pictures = [(asked, scene) for asked, scene in data["recorded"] if asked["kind"] == "graph"]
    drawn = [asked["focus"] for asked, _ in pictures]
    aliases = [asked["focus"] for asked, same in data["aliases"] if same["focus"] in drawn]
    assert len(pictures) <= 12 + 2  # with the whole graph, and the whole run
    for asked, scene in pictures:
        outer = (asked["focus"] or {"within": []})["within"]
        for card in [] if asked.get("whole") else scene["panes"][0]["cards"] + scene["panes"][0]["frames"]:
            assert not card["opens"] or {"within": [*outer, card["id"]]} in drawn + aliases
