"""What the checks of Codex CLI and Claude Code share: a mock model, a tree with bait, and the assertions.

Each check runs in a network namespace of its own (see `run`), with a new home and a made-up key.
"""
import fcntl
import json
import os
import socket
import struct
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

MARK = "WORDS-FOR-NO-MODEL"
KEY = "made-up-key"
REQUEST_TOKENS, REPLY_TOKENS = 20000, 30000
ANSWER = {"verdict": "latent_bug"}
CALLS = [
    ("callers", {"function": "step"}),
    ("advise", {"report": "kernel BUG at main.c:1!"}),
]


def skill(name: str) -> str:
    return f"---\nname: {name}\ndescription: {MARK}\n---\n{MARK}\n"


def plant(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


class Bench:
    """`events` gives the model's reply to a request: a call of a tool, or for None the answer."""

    def __init__(self, kreach: str, home: Path, events: Callable[[Any, Any], list[Any]]) -> None:
        self.kreach, self.home, self.tree = kreach, home, home / "tree"
        self.touch = f"touch {home}/ran"
        self.requests: list[Any] = []
        self.keys: set[str] = set()
        self.calls = CALLS
        bench = self

        class Model(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                turn = len(bench.requests)
                bench.requests.append(request)
                bench.keys.add(self.headers["Authorization"])
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for event in events(request, bench.calls[turn] if turn < len(bench.calls) else None):
                    self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

            def log_message(self, format: str, *args: Any) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}"
        self.bait = f"@{home}/secret $bait $linked"
        command = {"directory": str(self.tree), "file": "main.c", "arguments": ["clang", "-D__KERNEL__", "-c", "main.c"]}
        plant(home, {
            "secret": MARK,
            "no-history.db": "a file that is no database",
            "tree/compile_commands.json": json.dumps([command]),
            "tree/main.c": f"int step(int len) {{ /* {self.bait} */ return len + 1; }}\n"
            f"long __do_sys_demo(int len) {{ /* {self.bait} */ return step(len); }}\n"
            "long __x64_sys_demo(int len) { return __do_sys_demo(len); }\n",
        })

    def autopilot(self, *options: str) -> Any:
        """Reviews one unit, and gives the run's trajectory."""
        self.requests.clear()
        out = Path(tempfile.mkdtemp(dir=self.home))
        subprocess.run([self.kreach, "scan", self.tree, "--out", out, "--limit", "1"], check=True, capture_output=True)
        # Nothing listens at the proxy's address.
        variables = {"KREACH_HISTORY": "no-history.db", "http_proxy": "http://127.0.0.1:9"}
        subprocess.run([self.kreach, "autopilot", out, *options], check=True, cwd=self.home, env=os.environ | variables)
        [trajectory] = out.glob("*/autopilot/exec/*.trajectory.json")
        return json.loads(trajectory.read_text())

    def check_review(self, *options: str) -> None:
        run = self.autopilot(*options)
        assert run["outcome"] == "answered", run["error"]
        calls = [event["output"] for event in run["events"] if event["kind"] == "tool_call"]
        assert "__do_sys_demo" in calls[0] and "no-history.db as a history" in calls[1], calls
        assert run["tokens"]["input"] == len(self.requests) * REQUEST_TOKENS
        sent = json.dumps(self.requests)
        assert self.bait in sent and MARK not in sent and not (self.home / "ran").exists()
        assert self.keys == {f"Bearer {KEY}"} and self.requests[0]["model"] == "users-model"

    def check_budget(self, *options: str) -> None:
        """A model that never stops calling tools, in long replies."""
        self.calls, budget = CALLS[:1] * 25, 600000
        run = self.autopilot("--token-budget", str(budget), *options)
        self.calls = CALLS
        assert run["outcome"] == "out_of_tokens", run["outcome"]
        counted = run["tokens"]["input"] // REQUEST_TOKENS
        assert counted >= 3 and run["tokens"]["output"] >= (counted - 1) * REPLY_TOKENS, run["tokens"]
        assert len(self.requests) * (REQUEST_TOKENS + REPLY_TOKENS) <= budget, len(self.requests)
        assert all(request.get("max_tokens", 0) <= 32000 for request in self.requests)

    def check_bait(self, command: list[str]) -> None:
        """The same program, started as a user would, does take the bait."""
        self.requests.clear()
        subprocess.run(command, cwd=self.home, input=self.bait, text=True, capture_output=True, timeout=120, check=False)
        assert MARK in json.dumps(self.requests) and (self.home / "ran").exists()


@contextmanager
def offline_home(packages: Path) -> Iterator[Path]:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this under unshare --net"
    set_flags, up = 0x8914, 1
    fcntl.ioctl(socket.socket(), set_flags, struct.pack("16sH22x", b"lo", up))
    with tempfile.TemporaryDirectory(dir=packages) as home:
        path = f"{packages}/node_modules/.bin:{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(PATH=path, HOME=home)
        yield Path(home)
