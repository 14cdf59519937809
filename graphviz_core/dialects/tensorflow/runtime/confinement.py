"""Which ops a real runtime may be given: those known to reach no file, no network and no Python."""

from graphviz_core.dialects.tensorflow.registry import declarations

# They belong to the family that reads and writes, but only turn tensors into other tensors.
CODECS = frozenset(
    {
        *("ParseExample", "ParseExampleV2", "ParseSingleExample", "ParseTensor", "SerializeTensor"),
        *("ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample"),
        *("DecodeCSV", "DecodeCompressed", "DecodeJSONExample", "DecodeRaw", "DecodePaddedRaw"),
        *("ScalarSummary", "HistogramSummary", "ImageSummary", "AudioSummary", "AudioSummaryV2"),
        *("TensorSummary", "TensorSummaryV2", "MergeSummary", "ShardedFilename", "ShardedFilespec"),
    }
)
# They belong to other families, but an attribute or an input can name a file, a server or code to run.
HIDDEN_DOORS = frozenset(
    {
        *("InitializeTableFromTextFile", "InitializeTableFromTextFileV2", "FixedUnigramCandidateSampler"),
        *("DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "Copy", "CopyHost", "SymbolicGradient"),
        *("XlaCallModule", "XlaCustomCall", "XlaCustomCallV2", "XlaHostCompute", "XlaSend", "XlaRecv"),
    }
)
# Of all that TensorFlow registers, these reach outside and yet have no state, so constant folding runs them.
STATELESS_DOORS = frozenset(
    {
        *(
            "ReadFile",
            "MatchingFiles",
            "ImmutableConst",
            "GenerateVocabRemapping",
            "PyFuncStateless",
            "Abort",
        ),
        *(
            "DecodeProtoV2",
            "EncodeProto",
            "DebugIdentity",
            "DebugNanCount",
            "DebugNumericSummary",
            "Copy",
            "CopyHost",
        ),
    }
)


def is_confined(op: str) -> bool:
    """An op that nobody has declared may do anything."""
    declaration = declarations().get(op)
    if declaration is None or op in HIDDEN_DOORS:
        return False
    return declaration.family != "io" or op in CODECS
