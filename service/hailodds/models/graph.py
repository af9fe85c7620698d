"""Running a bundle's ONNX graph. This is the only importer of onnxruntime.

The graph takes `predictors`, raw and in double precision, and each output has a row per case:

- `posteriors`, a column per class or label, under the frequencies that it was fitted on;
- `class_sizes_mm`, each class's mean size, where the classes have edges;
- `size_mm`, one column in place of those two, for a regression alone;
- `p_severe_hail`, one column, last, where the manifest has an `occurrence`.
"""

import os

# onnxruntime reads this once, as it is imported. Nothing else stops its telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

from hailodds.arrays import Floats

INPUT = "predictors"
POSTERIORS = "posteriors"
CLASS_SIZES = "class_sizes_mm"
SIZE = "size_mm"
OCCURRENCE = "p_severe_hail"
_FATAL_ONLY = 4


def open_session(serialized: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # More threads spin while idle, and requests already run side by side.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    # Tensors stored outside the graph would escape its checksum: look where none can be.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(
        serialized, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


class Graph:
    def __init__(
        self, serialized: bytes, *, sizes: bool, classes: bool = True, occurrence: bool = False
    ) -> None:
        self._serialized, self._session = serialized, open_session(serialized)
        self._outputs = [POSTERIORS, CLASS_SIZES] if sizes else [POSTERIORS]
        if not classes:
            self._outputs = [SIZE]
        if occurrence:
            self._outputs.append(OCCURRENCE)

    def __getstate__(self) -> tuple[bytes, list[str]]:
        """A session cannot be sent to another process, but what makes one can."""
        return self._serialized, self._outputs

    def __setstate__(self, state: tuple[bytes, list[str]]) -> None:
        self._serialized, self._outputs = state
        self._session = open_session(self._serialized)

    def run(self, values: Floats) -> list[Floats]:
        outputs: list[Floats] = self._session.run(self._outputs, {INPUT: values})
        return outputs
