"""Write a tiny random checkpoint for each model family, and record what transformers computes with it.

usage: record.py      (needs torch and transformers; rewrites the folders beside this file)
"""

import json
import shutil
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors, trainers

CHATML = """\
{%- if messages[0].role != 'system' %}{{ '<|im_start|>system\\nBe brief.<|im_end|>\\n' }}{% endif %}
{% for message in messages %}
  {% set said = message.content.split('</think>')[-1] if message.role == 'assistant' else message.content %}
<|im_start|>{{ message.role }}
{{ said }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
  {% if enable_thinking is defined and enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}
{% endif %}"""
INSTRUCTIONS = """\
{%- set system = messages[0].content if messages[0].role == 'system' %}
{%- set turns = messages[1:] if system else messages %}
{{- bos_token }}
{%- for turn in turns %}
  {%- if (turn.role == 'user') != (loop.index is odd) %}{{ raise_exception('Roles must alternate') }}{% endif %}
  {%- if turn.role == 'user' %}
    {{- '[INST] ' + (system + '\\n\\n' if system and loop.last else '') + turn.content + '[/INST]' }}
  {%- else %}{{ ' ' + turn.content.strip() + eos_token }}{% endif %}
{%- endfor %}"""
HEADERS = """\
{{- bos_token }}
{%- set today = date_string if date_string is defined else strftime_now('%d %b %Y') %}
{%- for message in messages %}
  {{- '<|start_header_id|>' + message['role'] + '<|end_header_id|>\\n\\n' }}
  {%- if loop.first %}{{ 'Date: ' + today + '\\n' }}{% endif %}
  {{- message['content'] | trim + '<|eot_id|>' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|start_header_id|>assistant<|end_header_id|>\\n\\n' }}{% endif %}"""
THOUGHTFUL = """\
{{- '<|im_start|>system\\nToday: ' ~ strftime_now('%d %B %Y') ~ '\\n' -}}
{%- set thought = '' if enable_thinking else '<think>\\n\\n</think>\\n' -%}
{%- for message in messages -%}
  {%- if message.role == 'assistant' -%}
    {{ '<|im_start|>assistant\\n' + thought }}
    {%- generation %}
    {{- message.content + '<|im_end|>\\n' -}}
    {% endgeneration %}
  {%- elif message.role == 'user' -%}{{ '<|im_start|>user\\n' + message.content + '<|im_end|>\\n' }}
  {%- else -%}{{ message.content + '\\n\\n' }}{%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}{{ '<|im_start|>assistant\\n' + thought }}{%- endif -%}"""

SENTENCE = "The neighbours rate it 42, 7 or 100.\nADOPT or DECLINE? It is 38°C, 10% up.\n\n"
CHATS = [
    [{"role": "user", "content": "ADOPT or DECLINE?"}],
    [{"role": "system", "content": "You rate things."}, {"role": "user", "content": " " + SENTENCE}],
    [{"role": "system", "content": "You rate things."}, {"role": "user", "content": SENTENCE * 12}],
    [
        {"role": "user", "content": "Rate it."},
        {"role": "assistant", "content": "42"},
        {"role": "user", "content": "Again?"},
    ],
]
OPENED = [{"role": "user", "content": "ADOPT or DECLINE?"}, {"role": "assistant", "content": "Answer:"}]
ANSWERS = [str(n) for n in range(101)]


def train(style: str, digits: int) -> hf.PreTrainedTokenizerFast:
    """A small vocabulary whose numbers have up to `digits` digits a token."""
    template, bos, eos, more = {
        "chatml": (CHATML, None, "<|im_end|>", ["<|im_start|>"]),
        "thoughtful": (THOUGHTFUL, None, "<|im_end|>", ["<|im_start|>"]),
        "instructions": (INSTRUCTIONS, "<s>", "</s>", ["[INST]", "[/INST]"]),
        "headers": (HEADERS, "<|begin_of_text|>", "<|eot_id|>", ["<|start_header_id|>", "<|end_header_id|>"]),
    }[style]
    numbers = pre_tokenizers.Split(Regex(rf"\d{{1,{digits}}}"), "isolated")
    tokenizer = Tokenizer(models.BPE())
    if style == "instructions":
        words = pre_tokenizers.Metaspace(prepend_scheme="first")
        tokenizer.decoder = decoders.Metaspace(prepend_scheme="first")
        alphabet = [chr(code) for code in range(33, 127)]
    else:
        words = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([numbers, words])
    specials = [token for token in [bos, eos, *more] if token]
    trainer = trainers.BpeTrainer(special_tokens=specials, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([SENTENCE, "ADOPT", "10 55 it.\n"], trainer)
    if bos:  # As in the real files, where encoding a rendered prompt by default would add a second one.
        first = [(bos, tokenizer.token_to_id(bos))]
        tokenizer.post_processor = processors.TemplateProcessing(f"{bos} $A", special_tokens=first)
    else:
        tokenizer.add_tokens(["<think>", "</think>"])
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token=bos, eos_token=eos, chat_template=template)


def spellings(text: str, pieces: dict[int, str], eos: int) -> Iterator[list[int]]:
    """Every token sequence that writes `text` and then ends the turn or the line."""
    for token, piece in pieces.items():
        if token == eos:
            if not text:
                yield [token]
        elif "\n" in piece:
            if piece.split("\n")[0].rstrip() == text:
                yield [token]
        elif piece and text.startswith(piece):
            yield from ([token, *rest] for rest in spellings(text[len(piece) :], pieces, eos))


def rating_distribution(model: Any, tokenizer: Any, prompt: list[int]) -> list[float]:
    """Evaluates each spelling of each rating as a prompt of its own."""
    anchor = tokenizer.convert_tokens_to_ids("a")
    pieces = {token: tokenizer.backend_tokenizer.decode([anchor, token], False)[1:] for token in range(len(tokenizer))}
    seen: dict[tuple[int, ...], Any] = {}

    def probability(tokens: list[int]) -> float:
        lead = tuple(tokens[:-1])
        if lead not in seen:
            seen[lead] = model(torch.tensor([[*prompt, *lead]])).logits[0, len(prompt) - 1 :].double().log_softmax(-1)
        return float(seen[lead][range(len(tokens)), tokens].sum().exp())

    def forms(answer: str) -> list[str]:
        return [opening + answer + closing for opening in ["", " "] for closing in ["", ".", "%"]]

    eos = tokenizer.eos_token_id
    return [sum(probability(s) for form in forms(answer) for s in spellings(form, pieces, eos)) for answer in ANSWERS]


def record(name: str, family: Any, tokenizer: Any, dtype: torch.dtype, shard: str, **settings: Any) -> None:
    folder = Path(__file__).parent / name
    shutil.rmtree(folder, ignore_errors=True)
    sizes = {"hidden_size": 48, "intermediate_size": 72, "num_hidden_layers": 2, "max_position_embeddings": 1024}
    ids = {"vocab_size": len(tokenizer), "bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    torch.manual_seed(0)
    model = hf.AutoModelForCausalLM.from_config(family(**sizes | ids | settings))
    for key, weight in model.named_parameters():
        weight.normal_(1.0 if "norm" in key else 0.0, 0.2)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    tokenizer.save_pretrained(folder)
    (folder / "tokenizer.json").write_text(tokenizer.backend_tokenizer.to_str(), encoding="utf-8")
    model = hf.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")

    def encode(chat: list[dict[str, str]], invite: bool) -> list[int]:
        options = {"enable_thinking": False, "date_string": "26 Jul 2024", "return_dict": False}
        ending = {"add_generation_prompt": invite, "continue_final_message": not invite}
        return list(tokenizer.apply_chat_template(chat, strftime_now=date(2024, 7, 26).strftime, **ending, **options))

    lead = " " if name == "mistral" else ""
    choices = [tokenizer.encode(lead + word, add_special_tokens=False)[0] for word in ["ADOPT", "DECLINE"]]
    cases = []
    for chat in CHATS:
        tokens = encode(chat, True)
        logprobs = model(torch.tensor([tokens])).logits[0, -1].log_softmax(-1)[choices].tolist()
        cases.append({"messages": chat, "tokens": tokens, "logprobs": logprobs})
    first = encode(CHATS[0], True)
    greedy = model.generate(torch.tensor([first]), max_new_tokens=12, do_sample=False)[0, len(first) :].tolist()
    opened = encode(OPENED, False)
    after = model(torch.tensor([opened])).logits[0, -1]
    spaced = tokenizer.encode(" DECLINE", add_special_tokens=False)[0]
    recorded = {
        "transformers": hf.__version__,
        "cases": cases,
        # The first token of " DECLINE", at temperatures of 1 and 0.5.
        "continued": {
            "messages": OPENED,
            "tokens": opened,
            "logprobs": [float((after / temperature).log_softmax(-1)[spaced]) for temperature in [1, 0.5]],
        },
        "ratings": rating_distribution(model, tokenizer, first),
        "greedy": tokenizer.backend_tokenizer.decode([t for t in greedy if t != tokenizer.eos_token_id], False),
    }
    (folder / "recorded.json").write_text(json.dumps(recorded) + "\n", encoding="utf-8")


torch.set_grad_enabled(False)
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 128}
record(
    "llama",
    hf.LlamaConfig,
    train("headers", 3),
    torch.bfloat16,
    "1MB",
    num_attention_heads=3,
    num_key_value_heads=1,
    attention_bias=True,
    mlp_bias=True,
    tie_word_embeddings=True,
    rope_parameters=LLAMA3_ROPE | {"low_freq_factor": 1.0, "high_freq_factor": 4.0},
)
record(
    "mistral",
    hf.MistralConfig,
    train("instructions", 1),
    torch.bfloat16,
    "40KB",
    num_attention_heads=6,
    num_key_value_heads=2,
    sliding_window=20,
)
record(
    "qwen2",
    hf.Qwen2Config,
    train("chatml", 1),
    torch.float16,
    "1MB",
    num_attention_heads=2,
    num_key_value_heads=2,
    tie_word_embeddings=True,
    use_sliding_window=True,
    sliding_window=50,
    max_window_layers=1,
)
record(
    "qwen3",
    hf.Qwen3Config,
    train("chatml", 1),
    torch.bfloat16,
    "1MB",
    num_attention_heads=4,
    num_key_value_heads=2,
    head_dim=16,
)
record(
    "smollm3",
    hf.SmolLM3Config,
    train("thoughtful", 3),
    torch.bfloat16,
    "1MB",
    num_hidden_layers=3,
    no_rope_layer_interval=2,
    num_attention_heads=6,
    num_key_value_heads=2,
    pad_token_id=None,
)
