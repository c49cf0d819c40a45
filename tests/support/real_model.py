"""A real language model behind a server that we did not write: `transformers serve`."""

import contextlib
import os
import shutil
import subprocess
import urllib.request

import pytest

from tests.support.tools import free_port, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROGRAM = os.environ.get("TRANSFORMERS_PROGRAM") or shutil.which("transformers")


@pytest.fixture(scope="session")
def real_model():
    """A plan's `model` or `judge`."""
    if not PROGRAM:
        pytest.skip("install transformers[serving], and put it on PATH or in TRANSFORMERS_PROGRAM")
    port = free_port()
    process = subprocess.Popen([PROGRAM, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)])

    def answers():
        assert process.poll() is None, "transformers serve ended"
        with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True

    try:
        wait_until(answers, 600)
        yield {
            "model": f"openai/{MODEL}",
            "api_base": f"http://127.0.0.1:{port}/v1",
            "concurrency": 1,
            "timeout": 600,
            "params": {"max_tokens": 24},
        }
    finally:
        process.terminate()
        process.wait()
