"""The tag models by name. Nothing is imported here, so that the command line can list them at no cost."""

FUSED = "fused"

PARTS = {
    "transfer": "vidann.models.transfer:Transfer",
    "transfer-visual": "vidann.models.transfer:VisualTransfer",
    "transfer-text": "vidann.models.transfer:TextTransfer",
    "nearest-video": "vidann.models.nearest:NearestVideo",
    "nearest-shot": "vidann.models.nearest:NearestShot",
    "word-centric": "vidann.models.word_centric:WordCentric",
    "text-neighbours": "vidann.models.words.neighbours:TextNeighbours",
    "text-learnt": "vidann.models.words.learnt:TextLearnt",
    "text-match": "vidann.models.words.match:TextMatch",
    "ridge": "vidann.models.pictures.ridge:Ridge",
    "zero-shot": "vidann.models.pictures.zero_shot:ZeroShot",
}
"""Where each `TagModel` is defined."""

LEFT_OUT = frozenset({"transfer", "transfer-text", "nearest-video", "nearest-shot", "word-centric"})
"""The parts that add nothing to the others, so that the fusion does not wait for them."""

MODEL_NAMES = (FUSED, *PARTS)

PAPER_COMPARISON = {"pictures": "transfer-visual", "text": "transfer-text", "both": "transfer"}
"""The models that the paper's figure 8 and table 1 set side by side."""
