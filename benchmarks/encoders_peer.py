"""transformers' side of benchmarks/encoders.py, which runs it with the peer's own Python.

encoders_peer.py JOB REPOSITORY COMMIT IN.npz OUT.npz
"""

import sys
import time

import numpy as np
import torch
import transformers

job, repository, commit, given, answer = sys.argv[1:]
given = np.load(given)
torch.set_num_threads(1)
torch.set_grad_enabled(False)
model = transformers.AutoModel.from_pretrained(repository, revision=commit, dtype=torch.float32)
processor = transformers.AutoImageProcessor.from_pretrained(repository, revision=commit)


def unit(output) -> np.ndarray:
    return torch.nn.functional.normalize(output.pooler_output).numpy()


def pixels(pictures, **options) -> torch.Tensor:
    return processor(images=list(pictures), return_tensors="pt", **options)["pixel_values"]


def squares() -> torch.Tensor:
    return pixels(given["frames"], do_resize=False, do_center_crop=False)


def embed(batch: torch.Tensor) -> np.ndarray:
    return unit(getattr(model, "vision_model", model)(pixel_values=batch))


def vectors() -> dict:
    photographs = [given[name] for name in given if name.startswith("photograph")]
    found = {"frames": embed(squares()), "photographs": embed(pixels(photographs))}
    if hasattr(model, "text_model"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(repository, revision=commit)
        ids = tokenizer(given["texts"].tolist(), padding="max_length", truncation=True, return_tensors="pt")
        found["texts"] = unit(model.text_model(ids["input_ids"]))
    return found


def seconds() -> dict:
    """To embed the frames at the better of two batch sizes, and to find the shots of a video if one is given."""
    frames, times = squares(), []
    embed(frames[:1])
    for size in (1, 8):
        start = time.process_time()
        for batch in frames.split(size):
            embed(batch)
        times.append(time.process_time() - start)
    if "video" not in given:
        return {"seconds": min(times)}
    import cv2
    import scenedetect

    cv2.setNumThreads(1)
    start = time.process_time()
    scenedetect.detect(str(given["video"]), scenedetect.AdaptiveDetector())
    return {"seconds": min(times) + time.process_time() - start}


np.savez(answer, **{"vectors": vectors, "seconds": seconds}[job]())
