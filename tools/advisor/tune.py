#!/usr/bin/env python3
# mypy: disable-error-code="import"
"""Tunes the base with LoRA and writes the model. train-advisor runs this inside its environment.

While it works, DIR/checkpoints holds the run's plan and the trainer's state. DIR/advisor.json is written last.
"""
import fcntl
import json
import math
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import huggingface_hub
import job
import memory
import peft
import to_gguf
import torch
import transformers
from job import InputError, say

EXAMPLES_PER_STEP = 4
LONGEST_EXAMPLE = 4096
RANK, ALPHA, SEED = 16, 32, 0


@dataclass
class Machine:
    device: str
    dtype: Any
    free_bytes: int

    @property
    def has_gpu(self) -> bool:
        return self.device == "cuda"


@dataclass
class Example:
    question: list[int]
    answer: list[int]


def this_machine() -> Machine:
    if torch.cuda.is_available():
        return Machine("cuda", torch.bfloat16, torch.cuda.mem_get_info()[0])
    # A processor without instructions for bfloat16 is far slower with it than with floats.
    is_native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return Machine("cpu", torch.bfloat16 if is_native else torch.float32, memory.free())


def fetch(kind: Any, base: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(base, trust_remote_code=False, **options)
    except Exception as error:  # The hub, the network and each reader of a file have their own kinds.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(f"the base {base} cannot be fetched or read; check its name and the network, or choose another with --base. The cause: {reason}") from error


def revision_of(base: str) -> str | None:
    """The commit of a base that was fetched, after which its directory in the hub's cache is named."""
    return None if Path(base).exists() else Path(huggingface_hub.try_to_load_from_cache(base, "config.json")).parent.name


def tokenise(chats: list[job.Chat], tokenizer: Any, longest: int) -> list[Example]:
    """Leaves out what is too long, and text that would pass for the template's own marks."""
    marks = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    examples = []
    for chat in chats:
        if any(mark in text for text in [chat.answer, *(message["content"] for message in chat.question)] for mark in marks):
            continue
        prompt = tokenizer.apply_chat_template(chat.question, add_generation_prompt=True, tokenize=False)
        question, answer = (tokenizer.encode(text, add_special_tokens=False) for text in (prompt, chat.answer))
        if len(question) + len(answer) < longest:
            examples.append(Example(question, [*answer, tokenizer.eos_token_id]))
    why = f"longer than {longest} tokens, or holding one of the base's special tokens"
    if not examples:
        raise InputError(f"every example of the corpus is {why}")
    if len(examples) < len(chats):
        say(f"leaving out {len(chats) - len(examples)} of {len(chats)} examples as {why}")
    return examples


def check_memory(config: Any, examples: list[Example], machine: Machine) -> None:
    with torch.device("meta"):
        weights = transformers.AutoModelForCausalLM.from_config(config).num_parameters()
    size = machine.dtype.itemsize
    tokens = max(len(one.question) + len(one.answer) for one in examples)
    layer = tokens * size * (24 * config.hidden_size + 6 * config.intermediate_size)
    if machine.has_gpu:
        # It keeps only each layer's input, and works the rest out again.
        activations = 2 * layer + config.num_hidden_layers * tokens * size * config.hidden_size
    else:
        activations = config.num_hidden_layers * (layer + config.num_attention_heads * tokens**2 * (4 + size))
    logits = 16 * config.vocab_size * max(len(one.answer) for one in examples)
    training = 1.1 * weights * size + activations + logits + memory.GIB
    # The GGUF file is put together in main memory.
    writing = 1.1 * weights + 16 * config.vocab_size * config.hidden_size
    remedy = "free some, or choose a smaller model with --base"
    if machine.has_gpu:
        memory.require(training, machine.free_bytes, "memory on the GPU", remedy)
    memory.require(writing if machine.has_gpu else training + writing, memory.free(), "main memory", remedy)


def batch_of(examples: list[Example]) -> dict[str, Any]:
    """Of one example. The model works out logits, and so the loss, only where it predicts the answer."""
    [one] = examples
    tokens, answer = one.question + one.answer, torch.tensor([one.answer])
    predicting = torch.arange(len(one.question) - 1, len(tokens) - 1)
    # PyTorch compiles and keeps code for each length that it meets. No token sees what follows it, so padding needs no mask.
    padding = [0] * (-len(tokens) % 32)
    return {"input_ids": torch.tensor([tokens + padding]), "logits_to_keep": predicting, "labels": answer, "shift_labels": answer}


class Progress(transformers.TrainerCallback):  # type: ignore[misc]
    def on_train_begin(self, _arguments: Any, state: Any, _control: Any, **_: Any) -> None:
        self.start, self.first_step = time.monotonic(), state.global_step

    def on_step_end(self, _arguments: Any, state: Any, control: Any, **_: Any) -> None:
        # From a checkpoint of the last step, the trainer would take one step more.
        control.should_save &= state.global_step < state.max_steps

    def on_log(self, _arguments: Any, state: Any, _control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            pace = (time.monotonic() - self.start) / (state.global_step - self.first_step)
            minutes = math.ceil(pace * (state.max_steps - state.global_step) / 60)
            say(f"step {state.global_step} of {state.max_steps}: loss {logs['loss']:.3f}, {minutes} min left")


def last_checkpoint(directory: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint without a whole one was cut short."""
    for checkpoint in sorted(directory.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1])):
        with suppress(FileNotFoundError, ValueError):
            say(f"going on from step {json.loads((checkpoint / 'trainer_state.json').read_text())['global_step']}")
            return str(checkpoint)
        shutil.rmtree(checkpoint)
    return None


def train(model: Any, examples: list[Example], settings: dict[str, Any], machine: Machine, directory: Path) -> tuple[Any, list[dict[str, Any]]]:
    """Gives the model with its adapter merged in, and the losses."""
    transformers.set_seed(SEED)
    depth = model.config.num_hidden_layers
    layers = list(range(depth - settings["lora_layers"], depth))
    projections = [f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")]
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", r=RANK, lora_alpha=ALPHA, target_modules=projections, layers_to_transform=layers))
    interval = min(10, math.ceil(settings["steps"] / 10))
    arguments = transformers.TrainingArguments(
        output_dir=str(directory),
        max_steps=settings["steps"],
        per_device_train_batch_size=1,
        gradient_accumulation_steps=EXAMPLES_PER_STEP,
        learning_rate=settings["learning_rate"],
        warmup_steps=settings["steps"] // 20,
        seed=SEED,
        use_cpu=not machine.has_gpu,
        bf16=machine.dtype == torch.bfloat16,
        activation_checkpointing=machine.has_gpu,
        logging_steps=interval,
        save_steps=interval,
        save_total_limit=2,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        disable_tqdm=True,
        report_to="none",
    )
    trainer = transformers.Trainer(model, arguments, data_collator=batch_of, train_dataset=examples, callbacks=[Progress()])
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train(resume_from_checkpoint=last_checkpoint(directory))
    losses = [{"step": entry["step"], "loss": round(entry["loss"], 4)} for entry in trainer.state.log_history if "loss" in entry]
    return model.merge_and_unload(safe_merge=True), losses


def write_json(path: Path, value: Any) -> None:
    path.with_suffix(".part").write_text(json.dumps(value, indent=2) + "\n")
    path.with_suffix(".part").rename(path)


def holds_plan(path: Path, plan: dict[str, Any]) -> bool:
    """False if there is no such file. Another run's work is never replaced."""
    if not path.exists():
        return False
    found = job.parse(job.read_text(path), str(path))
    if other := [part for part in plan if not isinstance(found, dict) or found.get(part) != plan[part]]:
        raise InputError(f"{path} is from a run that differs in its {' and '.join(other)}; choose another --out, or delete that run's directory")
    return True


def main() -> None:
    given = job.arguments()
    corpus = job.read_corpus(given.corpus, given.reviews)
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    machine = this_machine()
    base = given.base or (job.GPU_BASE if machine.has_gpu else job.CPU_BASE)
    say(f"the base is {base}, on {torch.cuda.get_device_name() if machine.has_gpu else 'the CPU, as PyTorch finds no GPU'}")
    config = fetch(transformers.AutoConfig, base)
    to_gguf.check_architecture(config)
    tokenizer = fetch(transformers.AutoTokenizer, base)
    if not tokenizer.chat_template:
        raise InputError(f"{base} has no chat template; choose a model that is tuned to follow instructions")
    to_gguf.splitter_name(tokenizer)
    examples = tokenise(corpus.chats, tokenizer, min(LONGEST_EXAMPLE, config.max_position_embeddings))

    passes = 2 if machine.has_gpu else 1
    settings = {
        "steps": passes * math.ceil(len(examples) / EXAMPLES_PER_STEP) if given.steps is None else given.steps,
        "examples_per_step": EXAMPLES_PER_STEP,
        # A wider model needs smaller steps. This gives the usual 0.0002 for four billion parameters.
        "learning_rate": round(0.5 / config.hidden_size, 6),
        # Tuning only the upper half saves a CPU half of the backward pass.
        "lora_layers": config.num_hidden_layers if machine.has_gpu else math.ceil(config.num_hidden_layers / 2),
        "lora_rank": RANK,
        "lora_alpha": ALPHA,
        "seed": SEED,
    }
    plan = {
        "schema": "kreach.advisor/1",
        "base": {"name": base, "revision": revision_of(base)},
        "data": {"files": corpus.files, "examples_used": len(examples)},
        "split": corpus.split,
        "settings": settings,
    }
    model_file, record, checkpoints = given.out / "advisor.gguf", given.out / "advisor.json", given.out / "checkpoints"
    if not (holds_plan(record, plan) and model_file.exists()):
        if not holds_plan(checkpoints / "plan.json", plan) and (model_file.exists() or any(checkpoints.glob("checkpoint-*"))):
            raise InputError(f"{given.out} holds a model or checkpoints that have no record; choose another --out")
        check_memory(config, examples, machine)
        # On a CPU, the fused attention is the slower one for so few tokens.
        attention = "sdpa" if machine.has_gpu else "eager"
        model = fetch(transformers.AutoModelForCausalLM, base, dtype=machine.dtype, device_map=machine.device, attn_implementation=attention, use_safetensors=True)
        checkpoints.mkdir(parents=True, exist_ok=True)
        with (checkpoints / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another train-advisor is writing to {given.out}") from None
            write_json(checkpoints / "plan.json", plan)
            losses: list[dict[str, Any]] = []
            if settings["steps"]:
                say(f"training for {settings['steps']} steps on {len(examples)} examples")
                model, losses = train(model, examples, settings, machine, checkpoints)
            to_gguf.write(model, tokenizer, model_file)
            packages = {name: version(name) for name in ("torch", "transformers", "peft", "gguf")}
            write_json(record, plan | {"device": machine.device, "precision": str(machine.dtype).removeprefix("torch."), "packages": packages, "losses": losses})
            shutil.rmtree(checkpoints)
    print(f"model={model_file}\nrecord={record}")
    say(f"serve it with: kreach serve-model {model_file}")


if __name__ == "__main__":
    job.run(main)
