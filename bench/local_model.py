"""Fetches SmolLM2, converts it for llama.cpp, and serves it on loopback until it is stopped.

It proves that a real model can drive a scan. It is far too small to say anything about detection.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
import platformdirs
from gguf.utility import SafetensorsLocal
from huggingface_hub import hf_hub_download

FOLDER = platformdirs.user_cache_path("fumehood-local-model")


def llama_server() -> str:
    installed = FOLDER / "llama.cpp/bin/llama-server"
    if found := shutil.which("llama-server") or shutil.which(installed):
        return found
    if not (installer := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)):
        sys.exit("local_model: put llama.cpp's llama-server on your PATH, or micromamba to install it with")
    wanted = ["--override-channels", "-c", "conda-forge", "llama.cpp=*=cpu*"]
    subprocess.run([installer, "create", "-qy", "-p", installed.parent.parent, *wanted], check=True, stdout=sys.stderr)
    return str(installed)


def converted(repository: str) -> Path:
    path = FOLDER / f"{repository.rpartition('/')[2]}.gguf"
    if not path.exists():
        config, tokenizer, chat = (
            json.loads(Path(hf_hub_download(repository, f"{name}.json")).read_text())
            for name in ("config", "tokenizer", "tokenizer_config")
        )
        writer = gguf.GGUFWriter(partial := path.with_suffix(f".{os.getpid()}"), "llama")
        describe(writer, config)
        add_vocabulary(writer, config, tokenizer, chat["chat_template"])
        add_weights(writer, config, Path(hf_hub_download(repository, "model.safetensors")))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        partial.rename(path)
    return path


def describe(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_vocabulary(writer: gguf.GGUFWriter, config: dict, tokenizer: dict, template: str) -> None:
    numbers, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens, special = sorted(numbers, key=numbers.get), {one["content"] for one in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if one in special else gguf.TokenType.NORMAL for one in tokens])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def add_weights(writer: gguf.GGUFWriter, config: dict, file: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with SafetensorsLocal(file) as tensors:
        for name, tensor in tensors.items():
            halves = tensor.mmap_bytes().view(np.uint16).reshape(tensor.shape)
            values = (halves.astype(np.uint32) << 16).view(np.float32)  # From bfloat16.
            # llama.cpp rotates neighbouring pairs, where these weights pair the two halves of each head.
            if count := heads.get(name.split(".")[-2]):
                values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(values, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=("135M", "360M"), default="360M")
    parser.add_argument("--port", default="8080", help="8080 is where `--model llama.cpp` looks")
    parser.add_argument("--threads", default="-1")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    program, model = llama_server(), converted(f"HuggingFaceTB/SmolLM2-{options.size}-Instruct")
    # So small a model would ramble on to the end of its context.
    settings = ["--jinja", "--ctx-size", "8192", "--parallel", "1", "--n-predict", "200", "--threads", options.threads]
    os.execv(program, [program, "--model", model, "--host", "127.0.0.1", "--port", options.port, *settings])


if __name__ == "__main__":
    main()
