"""Other encoders, kept loaded in the peers' environment. Each line read asks for one timing.

python peer_encoders.py MODEL FOLDER
"""

import json
import shutil
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer


def exported(name, backend, mode, folder, texts):
    """The folder of the model in a backend's format, which is made once."""
    place = folder / f"{Path(name).name}-{backend}-{mode}"
    if not place.exists():
        draft = folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        if mode == "float32":
            SentenceTransformer(name, backend=backend).save(str(draft))
        else:
            source = exported(name, backend, "float32", folder, texts)
            shutil.copytree(source, draft)
            QUANTIZERS[backend](source, draft, mode, texts)
        draft.rename(place)
    return place


def quantize_onnx(source, target, mode, texts):
    from onnxruntime.quantization import quantize_dynamic

    file = "onnx/model.onnx"
    # Without VNNI, weights of more than 7 bits saturate.
    is_narrow = not any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni")))
    quantize_dynamic(
        source / file, target / file, ["MatMul"], per_channel=True, reduce_range=is_narrow
    )


def quantize_openvino(source, target, mode, texts):
    """Dynamic: OpenVINO quantizes the inputs of 8-bit weights by itself, in groups of channels."""
    import nncf
    import openvino
    from transformers import AutoTokenizer

    file = "openvino/openvino_model.xml"
    model = openvino.Core().read_model(source / file)
    if mode == "int8 dynamic":
        model = nncf.compress_weights(model)
    else:
        tokenizer = AutoTokenizer.from_pretrained(source)
        inputs = [dict(tokenizer(t, return_tensors="np")) for t in texts]
        model = nncf.quantize(model, nncf.Dataset(inputs), model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(model, target / file, compress_to_fp16=False)


QUANTIZERS = {"onnx": quantize_onnx, "openvino": quantize_openvino}


@cache
def load(library, place, hint):
    """A function of the texts and the batch size."""
    if library == "fastembed":
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        # Its own hosted exports are the same graphs. This one needs no further download.
        width = json.loads((place / "config.json").read_bytes())["hidden_size"]
        name = f"local/{place.name}"
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), width)
        model = TextEmbedding(name, specific_model_path=str(place))

        def encode(texts, size):
            """It does not sort by length, so that is done for it."""
            order = np.argsort(list(map(len, texts)))
            vectors = np.array(list(model.embed([texts[n] for n in order], batch_size=size)))
            return vectors[order.argsort()]

        return encode
    options = {"ov_config": {"INFERENCE_PRECISION_HINT": hint}} if library == "openvino" else {}
    model = SentenceTransformer(str(place), backend=library, model_kwargs=options)
    return lambda texts, size: model.encode(texts, batch_size=size)


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    name, folder = sys.argv[1], Path(sys.argv[2])
    for line in sys.stdin:
        library, mode, texts, size = json.loads(line)
        backend = "openvino" if library == "openvino" else "onnx"
        place = exported(name, backend, mode.replace("bfloat16", "float32"), folder, texts)
        encode = load(library, place, "bf16" if mode == "bfloat16" else "f32")
        start = time.perf_counter()
        vectors = encode(texts, size)
        seconds = time.perf_counter() - start
        np.save(folder / "vectors.npy", vectors)
        print(seconds, file=answers, flush=True)
