"""Write a SmolLM2 checkpoint as a GGUF file, so that llama-server can serve the same weights.

It needs gguf, huggingface_hub and safetensors.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    vocab = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocab)
    writer.add_token_types([gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in vocab])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(folder / "tokenizer_config.json")["chat_template"])


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path, widen: bool) -> None:
    writer.add_file_type(gguf.LlamaFileType.ALL_F32 if widen else gguf.LlamaFileType.MOSTLY_BF16)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = safetensors.deserialize((folder / "model.safetensors").read_bytes())  # type: ignore[no-untyped-call]
    for key, stored in sorted(tensors):
        target = names.get_name(key, try_suffixes=(".weight",))
        if target is None or stored["dtype"] != "BF16":
            sys.exit(f"{key} is not a bf16 weight of a Llama model")
        # NumPy has no bf16, which is the upper half of an f32.
        bits = np.frombuffer(stored["data"], dtype=np.uint16).reshape(stored["shape"])
        if count := heads.get(key.split(".")[-2]):
            # GGUF keeps each rotary pair adjacent; the checkpoint keeps them half a head apart.
            bits = bits.reshape(count, 2, -1, bits.shape[1]).swapaxes(1, 2).reshape(bits.shape)
        if widen or bits.ndim == 1:
            writer.add_tensor(target, (bits.astype(np.uint32) << 16).view(np.float32))
        else:
            writer.add_tensor(target, bits.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="such as HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("out", help="the GGUF file to write")
    parser.add_argument("--f32", action="store_true", help="widen the weights, for a build that is slow in bf16")
    args = parser.parse_args()

    folder = Path(snapshot_download(args.name, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"]))
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(args.out, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config, folder)
    add_weights(writer, config, folder, args.f32)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
