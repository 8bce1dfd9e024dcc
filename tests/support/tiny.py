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


def tiny(layout, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(layout, **(LAYOUTS | OTHERS)[layout] | changes)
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
