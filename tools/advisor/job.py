"""What train-advisor is asked to do: its arguments and its corpus. This needs only Python's own library."""
import argparse
import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

# docs/advisor.md says why.
GPU_BASE = "Qwen/Qwen3-4B-Instruct-2507"
CPU_BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"

LARGEST_FILE = 256 << 20
EXPORT = "`kreach history export --out CORPUS` writes a corpus"


class InputError(Exception):
    """Something that the user can put right. It exits with 2, as in kreach."""


@dataclass
class Chat:
    question: list[dict[str, str]]
    answer: str


@dataclass
class Corpus:
    chats: list[Chat]
    # What identifies the data in the model's record.
    files: dict[str, dict[str, Any]]
    split: str | None


def say(text: str) -> None:
    print(f"train-advisor: {text}", file=sys.stderr, flush=True)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="train-advisor",
        description="Tunes a language model to diagnose kernel crashes, and writes DIR/advisor.gguf for `kreach serve-model`. "
        "If it is stopped, the same command goes on from the last checkpoint.",
        epilog="Example: kreach history export --out corpus && train-advisor corpus --out advisor",
    )
    parser.add_argument("corpus", metavar="CORPUS", type=Path, help="the directory that `kreach history export` wrote")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where the model and its record go")
    parser.add_argument("--base", metavar="MODEL", help=f"a name on Hugging Face, or a directory (default: {GPU_BASE} on a GPU, else {CPU_BASE})")
    parser.add_argument("--steps", metavar="N", type=int, help="steps of four examples; 0 writes the base untuned (default: two passes on a GPU, else one)")
    parser.add_argument("--reviews", action="store_true", help="also train on the two review tasks")
    given = parser.parse_args()
    if given.steps is not None and given.steps < 0:
        parser.error("--steps cannot be negative")
    if given.out.exists() and not given.out.is_dir():
        parser.error(f"--out {given.out} is not a directory")
    return given


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"there is no file {path}; {EXPORT}")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is larger than the limit of {LARGEST_FILE >> 20} MiB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as that") from None


def parse(text: str, origin: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not JSON: {getattr(error, 'msg', error)}") from None


def is_message(value: Any) -> bool:
    match value:
        case {"role": "system" | "user" | "assistant", "content": str(text)}:
            # JSON can hold half of a surrogate pair, which no tokenizer takes.
            return bool(text.strip()) and not any("\ud800" <= letter <= "\udfff" for letter in text)
    return False


def read_chat(line: str, origin: str) -> Chat:
    value = parse(line, origin)
    messages = value.get("messages") if isinstance(value, dict) else None
    if not (isinstance(messages, list) and all(map(is_message, messages)) and [one["role"] for one in messages[-2:]] == ["user", "assistant"]):
        raise InputError(f'{origin} is not a chat: "messages" must each have a role and some text, and end with the user\'s and the assistant\'s')
    return Chat(messages[:-1], messages[-1]["content"])


def read_corpus(directory: Path, with_reviews: bool) -> Corpus:
    if directory.is_file():
        raise InputError(f"{directory} is a file; name the directory that holds train.jsonl")
    corpus = Corpus([], {}, None)
    for name in ["train.jsonl"] + ["critique-train.jsonl", "revision-train.jsonl"] * with_reviews:
        text = read_text(directory / name)
        chats = [read_chat(line, f"line {number} of {directory / name}") for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        corpus.chats += chats
        corpus.files[name] = {"examples": len(chats), "sha256": hashlib.sha256((directory / name).read_bytes()).hexdigest()}
    if not corpus.chats:
        raise InputError(f"{directory / 'train.jsonl'} has no examples; import more fixed bugs, or export with a later --split")
    if (about := directory / "corpus.json").exists():
        match parse(read_text(about), str(about)):
            case {"split": str(day)}:
                corpus.split = day
            case _:
                raise InputError(f"{about} names no split; {EXPORT}")
    return corpus


def run(main: Callable[[], None]) -> NoReturn:
    try:
        main()
    except (InputError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        say("stopped; the same command goes on from here")
        sys.exit(130)
    sys.exit(0)
