"""Real architectures with a few random weights."""

import torch
import transformers

_SIZES = {
    "vocab_size": 300,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": 0,
}
LAYOUTS = {
    "llama": _SIZES,
    "mistral": _SIZES | {"sliding_window": 12},
    "qwen2": _SIZES,
    "qwen3": _SIZES | {"head_dim": 6},  # The heads together are wider than the model.
}
OTHERS = {
    "gemma3_text": _SIZES | {"head_dim": 8, "sliding_window": 6},
    "gpt2": {"vocab_size": 300, "n_embd": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.3},
    "bloom": {"vocab_size": 300, "hidden_size": 32, "n_layer": 2, "n_head": 2},
    "mamba": {"vocab_size": 300, "hidden_size": 16, "num_hidden_layers": 1},
}
_WINDOW = _SIZES | {"sliding_window": 16}
_STATE_SPACE = {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.5}
_LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0, 1.0], "long_factor": [3.0, 7.0]}
_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
EVERY_LAYOUT = (
    LAYOUTS
    | OTHERS
    | {
        "mamba": _STATE_SPACE,
        "falcon_mamba": _STATE_SPACE,
        "mamba2": _STATE_SPACE | {"num_heads": 8, "head_dim": 8, "n_groups": 1, "chunk_size": 8},
        "gemma2": _WINDOW | {"head_dim": 8},
        "gemma4_text": _WINDOW
        | {"head_dim": 8, "global_head_dim": 16, "vocab_size_per_layer_input": 384}
        | {"hidden_size_per_layer_input": 8},
        "gpt_oss": _WINDOW | _EXPERTS | {"head_dim": 8},
        "mixtral": _WINDOW | _EXPERTS,
        "phimoe": _WINDOW | _EXPERTS,
        "qwen2_moe": _WINDOW
        | {"use_sliding_window": True, "num_experts": 4, "moe_intermediate_size": 8}
        | {"num_experts_per_tok": 2, "shared_expert_intermediate_size": 8},
        "phi3": _SIZES
        | {"original_max_position_embeddings": 16, "max_position_embeddings": 128}
        | {"rope_parameters": _LONG_ROPE | {"rope_theta": 10000.0}},
        "minimax": _SIZES | _EXPERTS | {"head_dim": 4, "block_size": 8},
        "smollm3": _SIZES,
        "olmo3": _WINDOW,
        "cohere2": _WINDOW,
        "starcoder2": _WINDOW,
        "granite": _SIZES,
        "gpt_neox": _SIZES,
        "opt": _SIZES | {"ffn_dim": 32, "word_embed_proj_dim": 32, "init_std": 0.3},
        "lfm2": _SIZES | {"full_attn_idxs": [1, 3]},
        "llama4_text": _SIZES
        | {"head_dim": 8, "attention_chunk_size": 16, "intermediate_size_mlp": 32}
        | {"num_local_experts": 2},
    }
)


def tiny(layout, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(layout, **EVERY_LAYOUT[layout] | changes)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def saved_voter(folder):
    """A tiny Llama that reads bytes, and can only ever answer with a digit from 1 to 5."""
    tokenizer = transformers.ByT5Tokenizer()
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}\n{% endfor %}"
    model = tiny("llama", vocab_size=384)
    digits = tokenizer("12345", add_special_tokens=False).input_ids
    with torch.no_grad():
        # One constant feature that nothing else writes to, and that speaks for the digits.
        model.model.embed_tokens.weight[:, 0] = 30
        for layer in model.model.layers:
            layer.self_attn.o_proj.weight[0] = layer.mlp.down_proj.weight[0] = 0
        model.lm_head.weight[:, 0] = 0
        model.lm_head.weight[digits, 0] = 10
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return f"hf:{folder}"
