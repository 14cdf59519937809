"""The app, for `streamlit run app.py`."""

import streamlit as st

from graphviz_core.ui.server import SCRIPT, routes

app = st.App(SCRIPT, routes=routes())
