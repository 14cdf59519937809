"""Files that people take for a graph, and what to do with each instead."""

import re

EXPORT_KERAS = 'Load it in Keras, call model.export("folder") and open that folder'
LONE_CHECKPOINT = (
    "it is a checkpoint, which holds weights but no graph. Open its .meta file or its SavedModel folder"
)
OTHER_JSON = "it is JSON, not a TensorFlow graph. Open the model's .pb file or its SavedModel folder"
PYTORCH = "it is a PyTorch file or a pickle. Export the model with torch.onnx.export, and open that"
TABLE_MAGIC = bytes.fromhex("57fb808b247547db")  # ends a checkpoint's index

# By how the file begins.
_BINARY = {
    rb"\x89HDF": "it is an HDF5 file, such as a Keras .h5 model. Open the file itself",
    rb"....TFL\d": "it is a TFLite model. Open the SavedModel or the GraphDef that it was converted from",
    rb"\x80[\x02-\x05]": PYTORCH,
    rb"\x93NUMPY": "it is a NumPy array, not a graph",
    rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF": "it is a picture or a document, not a graph",
    rb"BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "it is not a gzip, zip or tar archive. Unpack it",
}
_TEXT = {
    r"version https://git-lfs": "it is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`",
    r"<": "it is an HTML or XML page, such as a download's error page. Download the raw file again",
    r'\{.*"graph-model"': "it is a TensorFlow.js model. Open the SavedModel that it was converted from",
    r'\{.*"(keras_version|class_name|layers-model)"': (
        f"it is a Keras model in JSON, which lists layers but holds no graph. {EXPORT_KERAS}"
    ),
    r'\{|\[\s*[{"]': OTHER_JSON,
    r"item\s*:?\s*\{": "it is a label map, not a TensorFlow graph. Open the model's .pb file",
    r"model_checkpoint_path\s*:": LONE_CHECKPOINT,
    r"(model|train_config)\s*:?\s*\{": "it is a training configuration, not a graph. Open the exported model",
}


def foreign_binary(data: bytes) -> str | None:
    if data.endswith(TABLE_MAGIC):
        return LONE_CHECKPOINT
    return next((reason for start, reason in _BINARY.items() if re.match(start, data, re.DOTALL)), None)


def foreign_text(opening: str) -> str | None:
    """`opening` is the text from the first thing that is not a comment."""
    return next((reason for start, reason in _TEXT.items() if re.match(start, opening, re.DOTALL)), None)
