"""The bulk call, as a host is offered it."""

import json

from agentevolver.tool import MAX_BATCH, ToolAnswers, ToolInfo

from .types import MAP, Answer

MAP_TOOL = ToolInfo(
    name=MAP,
    description="Call one of this server's evolved tools many times in one step, such as once for each file. "
    "The results come in order, and a failure loses no other.",
    parameters={
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "calls": {
                "type": "array",
                "items": {"type": "object"},
                "maxItems": MAX_BATCH,
                "description": "The arguments of each call.",
            },
        },
        "required": ["name", "calls"],
    },
    mutates=True,
    source="builtin",
    version=None,
    digest=None,
)


def batch_answer(batch: ToolAnswers) -> Answer:
    results = [
        {"data": each.message if each.data is None and each.message != "null" else each.data}
        if each.success
        else {"error": each.message}
        for each in batch.results
    ]
    cut = f"\nOnly the first {len(results):,} results fit. Send smaller batches." if batch.truncated else ""
    data = {"message": batch.message + cut, "results": results}
    # A host that sees an error may throw the good results away.
    success = any(each.success for each in batch.results) or not batch.results
    return Answer(success, json.dumps(data, ensure_ascii=False), data)
