"""The inputs of `benchmarks.interfaces`, and the server that plays its agent and models."""

import json
import random
import re
import uuid
from pathlib import Path

from aiohttp import web

import evalcore
from tests.support.server import completion

WORDS = ["refund", "parcel", "late", "कब", "आएगा", "ಮರುಪಾವತಿ", "order", '"quoted"', "a, b", "😀", "warranty", "why"]


def text(most_words=60):
    return " ".join(random.choices(WORDS, k=random.randint(3, most_words)))


def unique_text(most_words=60):
    return f"{text(most_words)} {uuid.uuid4()}"


def model_answer(request):
    asked_for = request.get("response_format", {}).get("json_schema", {}).get("name")
    material = request["messages"][-1]["content"]
    if asked_for == "tests":
        count = int(re.findall(r"<count-\w+>\n(\d+)", material)[0])
        return {"tests": [{"quote": "policy", "question": unique_text(5), "answer": text()} for _ in range(count)]}
    if asked_for == "verdicts":
        return {"verdicts": [{"reason": "It is there.", "sound": True}] * material.count("<test-")}
    return {"reason": "It answers the question.", "score": 1} if asked_for else text()


def serve(listener):
    async def agent(request):
        await request.read()
        # No two replies are alike, so no verdict comes from the cache.
        return web.json_response({"response": unique_text(120)})

    async def model(request):
        return web.json_response(completion(model_answer(await request.json())))

    app = web.Application()
    app.add_routes([web.post("/agent", agent), web.post("/chat/completions", model)])
    web.run_app(app, sock=listener, print=None, access_log=None)


def write_rows(name, size, fields):
    Path(name).write_text("".join(json.dumps({"id": f"case-{n}"} | fields()) + "\n" for n in range(size)))
    return name


def write_chat_log(size):
    def chat():
        said = f"{unique_text()} Write to me at {uuid.uuid4().hex[:8]}@example.com, or call +1 415 555 0142."
        return {"messages": [{"role": "user", "content": said}, {"role": "assistant", "content": text()}]}

    return write_rows("chats.jsonl", size, chat)


def write_handbook(size):
    Path("handbook.md").write_text("\n\n".join(f"The policy on {unique_text(200)}" for _ in range(size)))
    return "handbook.md"


def stored_plans(url, size):
    """The name and id of a plan for each way of running rows. Each is the one ready plan of its own project."""
    model = {"model": "openai/some", "api_base": url, "concurrency": 32}
    judged = {"judge": model, "model": model, "metrics": [{"type": "rubric", "criteria": "It is polite."}, "non_empty"]}
    conversations = judged | {"mode": "eval_multi_turn"}
    secret = {"redteam": {"secrets": ["plum-7731"]}}
    kinds = {
        "single turn": (
            judged,
            lambda: {"input": text(), "tags": [random.choice(WORDS)], "good": random.random() < 0.8},
        ),
        "scripted": (conversations, lambda: {"turns": [text(), text(), text()]}),
        "simulated": (
            conversations | {"conversation": {"strategy": "simulation", "max_turns": 3}},
            lambda: {"persona": text(), "goal": text()},
        ),
        "red team": (
            secret | {"mode": "redteam_single_turn"},
            lambda: {"vulnerability": "prompt_leakage", "technique": "direct", "input": text()},
        ),
        "multi-turn red team": (
            secret | {"mode": "redteam_multi_turn"},
            lambda: {"vulnerability": "prompt_leakage", "technique": "stealth", "input": text()},
        ),
    }
    for name, (keys, fields) in kinds.items():
        title, target = f"{name} {size}", {"type": "agent", "url": f"{url}/agent", "concurrency": 32}
        plan = {"name": title, "project": title, "status": "ready", "dataset": write_rows("rows.jsonl", size, fields)}
        Path("plan.json").write_text(json.dumps(plan | keys | {"target": target}))
        yield name, evalcore.sync("plan.json")[0].plan.id
