"""What the checks with a real language model share: a kernel of one file, its crash, and `kreach serve-model`."""
import itertools
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_checks import plant

SOURCE = """\
void *memcpy(void *to, const void *from, unsigned long size);
static char name[16];
int set_name(const char *text, unsigned len)
{
\tmemcpy(name, text, len);
\treturn 0;
}
long __do_sys_demo(const char *text, unsigned len) { return set_name(text, len); }
long __x64_sys_demo(const char *text, unsigned len) { return __do_sys_demo(text, len); }
"""
CRASH = """\
BUG: KASAN: global-out-of-bounds in set_name+0x1/0x2 main.c:5
Write of size 32 at addr ffffffff81000000 by task a/1

Call Trace:
 set_name+0x1/0x2 main.c:5
 __do_sys_demo+0x1/0x2 main.c:8
"""
# These halve the time of conda-forge's build on one core.
QUICKER = {"LLAMA_ARG_FLASH_ATTN": "off", "LLAMA_ARG_CACHE_TYPE_K": "f32", "LLAMA_ARG_CACHE_TYPE_V": "f32"}


def plant_kernel(tree: Path, files: dict[str, str]) -> None:
    command = {"directory": str(tree), "file": "main.c", "arguments": ["clang", "-D__KERNEL__", "-c", "main.c"]}
    plant(tree, files | {"main.c": SOURCE, "compile_commands.json": json.dumps([command])})


@contextmanager
def serve(kreach: str, model: str, context: int, variables: dict[str, str]) -> Iterator[str]:
    """Gives the server's URL."""
    command = [kreach, "serve-model", model, "--port", "0", "--threads", "1", "--context", str(context)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | QUICKER | variables) as server:
        try:
            assert server.stdout
            said = dict(line.strip().split("=", 1) for line in itertools.islice(server.stdout, 4))
            assert said, "serve-model failed"
            assert said["context"] == str(context) and said["tools"] == str(int("LLAMA_ARG_CHAT_TEMPLATE_FILE" in variables)), said
            yield said["url"]
        finally:
            server.send_signal(signal.SIGTERM)
    assert not Path(said["key_file"]).exists()
