"""The script that `foldlens view` has Streamlit run."""

from graphviz_core.ui.shell import main

main()
