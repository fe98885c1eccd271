"""One other encoder, kept loaded in the peers' environment. Each line read asks for one timing.

python peer_encoders.py KIND MODEL FOLDER bf16|f32
"""

import json
import sys
import time
from pathlib import Path

import numpy as np


def exported(name, backend, folder):
    from sentence_transformers import SentenceTransformer

    place = folder / f"{Path(name).name}-{backend}"
    if not place.exists():
        SentenceTransformer(name, backend=backend).save(str(place))
    return str(place)


def load(kind, name, folder, precision):
    """A function of the texts and the batch size."""
    if kind == "fastembed":
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        # Its own hosted exports are the same graphs. This one needs no further download.
        place = exported(name, "onnx", folder)
        width = json.loads(Path(place, "config.json").read_bytes())["hidden_size"]
        TextEmbedding.add_custom_model(
            "local/model", PoolingType.MEAN, True, ModelSource(hf=name), width
        )
        model = TextEmbedding("local/model", specific_model_path=place)

        def encode(texts, size):
            """It does not sort by length, so that is done for it."""
            order = np.argsort(list(map(len, texts)))
            vectors = np.array(list(model.embed([texts[n] for n in order], batch_size=size)))
            return vectors[order.argsort()]

        return encode
    from sentence_transformers import SentenceTransformer

    options = {"ov_config": {"INFERENCE_PRECISION_HINT": precision}} if kind == "openvino" else {}
    model = SentenceTransformer(exported(name, kind, folder), backend=kind, model_kwargs=options)
    return lambda texts, size: model.encode(texts, batch_size=size)


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    kind, name, folder, precision = sys.argv[1:]
    encode = load(kind, name, Path(folder), precision)
    for line in sys.stdin:
        texts, size = json.loads(line)
        start = time.perf_counter()
        vectors = encode(texts, size)
        seconds = time.perf_counter() - start
        np.save(Path(folder, "vectors.npy"), vectors)
        print(seconds, file=answers, flush=True)
