# mypy: disable-error-code="import"
"""Writes a transformers model as GGUF, the format of llama.cpp, whose own converter is in no package.

It knows the Llama and Qwen families, and refuses whatever it would convert wrongly.
"""
import json
import os
from pathlib import Path
from typing import Any

import gguf
from job import InputError
from transformers.models.qwen2 import tokenization_qwen2

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen2": gguf.MODEL_ARCH.QWEN2, "qwen3": gguf.MODEL_ARCH.QWEN3}
KNOWN = "train-advisor can write GGUF for SmolLM2 and for the dense Qwen2.5 and Qwen3 models"


def splitter_name(tokenizer: Any) -> str:
    """llama.cpp has a fixed list of the ways to split text into words, and a file names one of them."""
    match json.loads(tokenizer.backend_tokenizer.to_str())["pre_tokenizer"]:
        case {"pretokenizers": [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False}]}:
            return "smollm"
        case {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False}:
            return "gpt-2"
        case {"pretokenizers": [{"pattern": {"Regex": tokenization_qwen2.PRETOKENIZE_REGEX}}, {"type": "ByteLevel", "use_regex": False}]}:
            return "qwen2"
    raise InputError(f"the base's tokenizer is of an unknown kind; {KNOWN}")


def check_architecture(config: Any) -> None:
    if config.model_type not in ARCHITECTURES:
        raise InputError(f"the base's architecture is {config.model_type}; {KNOWN}")
    unusual = {
        "scaled positions": config.rope_parameters["rope_type"] != "default",
        "a sliding window": getattr(config, "use_sliding_window", False),
        "quantised weights": hasattr(config, "quantization_config"),
        f"the activation {config.hidden_act}": config.hidden_act != "silu",
    }
    for feature, present in unusual.items():
        if present:
            raise InputError(f"the base has {feature}; {KNOWN}")


def head_size(config: Any) -> int:
    return int(getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads)


def add_shape(out: Any, config: Any) -> None:
    out.add_context_length(config.max_position_embeddings)
    out.add_embedding_length(config.hidden_size)
    out.add_block_count(config.num_hidden_layers)
    out.add_feed_forward_length(config.intermediate_size)
    out.add_head_count(config.num_attention_heads)
    out.add_head_count_kv(config.num_key_value_heads)
    out.add_key_length(head_size(config))
    out.add_value_length(head_size(config))
    out.add_layer_norm_rms_eps(config.rms_norm_eps)
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_tokenizer(out: Any, tokenizer: Any, rows: int) -> None:
    # A model may have more rows of embeddings than its tokenizer has tokens.
    tokens, kinds = [f"[unused {row}]" for row in range(rows)], [gguf.TokenType.UNUSED] * rows
    for text, row in tokenizer.get_vocab().items():
        tokens[row], kinds[row] = text, gguf.TokenType.NORMAL
    for row, added in tokenizer.added_tokens_decoder.items():
        kinds[row] = gguf.TokenType.CONTROL if added.special else gguf.TokenType.USER_DEFINED
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(splitter_name(tokenizer))
    out.add_token_list(tokens)
    out.add_token_types(kinds)
    out.add_token_merges([" ".join(pair) for pair in json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]])
    if tokenizer.bos_token_id is not None:
        out.add_bos_token_id(tokenizer.bos_token_id)
    out.add_eos_token_id(tokenizer.eos_token_id)
    # The chat template alone decides how a prompt starts, as it does in training.
    out.add_add_bos_token(False)
    out.add_chat_template(tokenizer.get_chat_template())


def add_weights(out: Any, model: Any) -> None:
    config = model.config
    names = gguf.get_tensor_name_map(ARCHITECTURES[config.model_type], config.num_hidden_layers)
    # This lists an output layer that is tied to the embeddings only once, which is also what llama.cpp wants.
    for name, tensor in model.named_parameters():
        values = tensor.detach().cpu().float().numpy()
        if config.model_type == "llama" and name.split(".")[-2] in ("q_proj", "k_proj"):
            # For Llama, llama.cpp rotates neighbouring rows of a head, where the original pairs its two halves.
            values = values.reshape(-1, 2, head_size(config) // 2, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)
        in_blocks = values.ndim == 2 and values.shape[1] % 32 == 0
        kind = gguf.GGMLQuantizationType.Q8_0 if in_blocks else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, try_suffixes=[".weight", ".bias"]), gguf.quantize(values, kind), raw_dtype=kind)


def write(model: Any, tokenizer: Any, path: Path) -> None:
    """With eight bits to a weight."""
    unfinished = path.with_suffix(".part")
    out = gguf.GGUFWriter(unfinished, gguf.MODEL_ARCH_NAMES[ARCHITECTURES[model.config.model_type]])
    add_shape(out, model.config)
    add_tokenizer(out, tokenizer, model.config.vocab_size)
    add_weights(out, model)
    # A diagnosis is wanted at its likeliest, and the same each time.
    out.add_sampling_temp(0.0)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    with unfinished.open("rb") as written:
        os.fsync(written.fileno())
    unfinished.rename(path)
