"""Taking in a file that the user uploads."""

from collections.abc import Callable

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from graphviz_core.session import ModelFile


def uploader(label: str, key: str, on_upload: Callable[[ModelFile], None], width: int | None = None) -> None:
    """Give it a new key after each upload, so that it is empty again."""

    def take() -> None:
        upload = st.session_state.get(key)
        # Streamlit may call back a second time for one upload.
        if isinstance(upload, UploadedFile) and st.session_state.get("last-upload") != upload.file_id:
            st.session_state["last-upload"] = upload.file_id
            _release(upload)
            on_upload(ModelFile(upload.name, upload.getvalue()))

    st.file_uploader(label, key=key, on_change=take, width=width or "stretch")


def _release(upload: UploadedFile) -> None:
    """Streamlit would keep every upload until the tab is closed, even once its uploader has gone."""
    run = get_script_run_ctx()
    if run and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        run.uploaded_file_mgr.remove_file(run.session_id, upload.file_id)
