"""The Streamlit pages and the canvas component."""
