"""Running two graphs on the same inputs, to see whether their results differ."""

from graphviz_core.explain.verify.feeds import Feed, read_feed
from graphviz_core.explain.verify.verdict import Finding, Verification
from graphviz_core.explain.verify.verifying import verify_diff, verify_history

__all__ = ["Feed", "Finding", "Verification", "read_feed", "verify_diff", "verify_history"]
