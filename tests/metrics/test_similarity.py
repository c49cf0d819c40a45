import pytest

from tests.metrics.scoring import RECORDED, rows_of, scores
from tests.support.tools import write_plan

VECTORS = {"east": [2, 0], "north": [0, 1], "north-east": [3, 4], "west": [-1, 0], "nowhere": [0, 0], "lost": None}


def embeddings(call):
    data = [{"index": n, "embedding": VECTORS[text]} for n, text in enumerate(call.json["input"])]
    return {"data": data[::-1], "model": "served", "usage": {"prompt_tokens": 10, "total_tokens": 10}}


def test_a_providers_embeddings_are_compared_and_paid_for(server):
    server.on("/embeddings", embeddings)
    model = {"model": "openai/embedder", "api_base": server.url, "price": {"input": 100}, "retries": 0}
    pairs = [("north-east", ["east", "north"]), ("west", "east"), ("nowhere", "east"), ("lost", "east")]

    rows = rows_of([{"output": a, "expected": b} for a, b in pairs], [{"type": "semantic_similarity", "model": model}])

    found = [(row["status"], row["scores"]["semantic_similarity"]["score"]) for row in rows]
    assert found == [("pass", 0.8), ("fail", 0), ("error", None), ("error", None)]
    assert rows[0]["cost_usd"] == pytest.approx(0.001)
    assert len(server.calls["/embeddings"]) == 4


def test_a_folder_without_a_model_is_refused(cli, tmp_path):
    (tmp_path / "empty").mkdir()
    metric = {"type": "semantic_similarity", "local": "empty"}

    assert cli("run", write_plan([{"output": "a", "expected": "b"}], **RECORDED, metrics=[metric])).code == 2


@pytest.mark.slow
def test_a_local_model_knows_a_paraphrase_and_admits_to_a_script_that_it_cannot_read():
    pytest.importorskip("onnxruntime")
    answer, filler = "Refunds are paid within three days.", "Our shop sells garden furniture. " * 60
    pairs = [
        ("You will get your refund in 3 days.", answer),
        ("The cat sat on the mat.", answer),
        ("ಇಂದು ಮಳೆ ಬರುತ್ತದೆ", "ಮರುಪಾವತಿ ಮೂರು ದಿನಗಳಲ್ಲಿ"),
        ("आज बारिश होगी", "रिफंड तीन दिन में मिलेगा"),
        (filler + f"{answer} " * 200, filler),
    ]

    metric = {"type": "semantic_similarity", "local": "Xenova/all-MiniLM-L6-v2"}
    found = scores(metric, *({"output": a, "expected": b} for a, b in pairs))

    assert [score["status"] for score in found] == ["pass", "fail", "error", "error", "fail"]
