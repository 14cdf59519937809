"""The least that a Streamlit app can be. The app's times are held against its launch."""

import streamlit as st

st.text("ready")
