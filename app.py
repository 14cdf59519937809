"""The app, for `streamlit run app.py`."""

from graphviz_core.ui.shell import main

main()
