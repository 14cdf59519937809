"""What the Costs and Compare pages are both made of: their styles, tables and work that takes a while."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import streamlit as st

from graphviz_core.ir.wording import UNKNOWN
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.widgets import bound
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.tables import Table
from graphviz_core.view.picture.measures import Amount

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

Result = TypeVar("Result")

PATIENCE = 0.15  # seconds
POLL_EVERY = 0.5
ROW_HEIGHT = 29


def load_styles() -> None:
    st.html(Path(__file__).with_name("reports.css"))


def result_if_ready(job: Job[Result]) -> Result | None:
    """Until it is, this shows the job's progress. The page is drawn again when the job ends."""
    if job.wait(PATIENCE):
        return job.result()
    _watch(job)
    return None


@st.fragment(run_every=POLL_EVERY)
def _watch(job: Job[Result]) -> None:
    if job.wait(0):
        st.rerun()
    st.caption(job.progress, width="content")


def filter_field(tab: BrowserTab, width: int | Literal["stretch"] = "stretch") -> str:
    """The page's filter."""
    text = tab.state.choice("filter")
    widget = bound(f"{tab.page}-filter", text, lambda typed: tab.choose(filter=typed))
    st.text_input(
        "Filter", placeholder="Filter by name or op", label_visibility="collapsed", width=width, **widget
    )
    return text.strip()


def show_table(
    table: Table, key: str, on_pick: Callable[[int], None], *, height: int, widths: Mapping[str, int]
) -> None:
    """`on_pick` hears of the row that was clicked, by its place in `table`."""
    widget = f"{key}-{hash(tuple(next(iter(table.texts.values()))))}"  # other rows start with none selected

    def picked() -> None:
        for row, _ in st.session_state[widget].selection.cells:
            on_pick(row)

    columns = {
        name: st.column_config.Column(width=width, alignment="left" if name in table.texts else "right")
        for name, width in widths.items()
    }
    columns |= {
        name: st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, width=widths[name])
        for name in table.shares
    }
    st.dataframe(
        _styled(table),
        height=height,
        hide_index=True,
        column_config=columns,
        key=widget,
        on_select=picked,
        selection_mode="single-cell",
        row_height=ROW_HEIGHT,
        placeholder=UNKNOWN,
    )


def _styled(table: Table) -> "Styler":
    """The cells hold numbers, to be sorted by. Their wording is only how they are shown."""
    import pandas as pd  # slow to import, so not before the top of the page is drawn

    figures = {name: [amount.value for amount in amounts] for name, (_, amounts) in table.amounts.items()}
    figures |= {name: [share and 100 * share for share in shares] for name, shares in table.shares.items()}
    numbers = {name: pd.Series(values, dtype=float) for name, values in figures.items()}
    styler = pd.DataFrame({**table.texts, **table.counts, **numbers, **table.remarks}).style
    styler.format("{:,}", subset=list(table.counts))
    for name, (measure, amounts) in table.amounts.items():
        for exact in (True, False):
            rows = [row for row, amount in enumerate(amounts) if amount.exact == exact]
            styler.format(_wording(measure, exact), subset=pd.IndexSlice[rows, [name]], na_rep=UNKNOWN)
    return styler


def _wording(measure: str, exact: bool) -> Callable[[float], str]:
    return lambda value: Amount(value, exact).text(measure)
