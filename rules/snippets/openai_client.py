import json
from pathlib import Path


def logged(create, **request):
    response = create(**request)
    line = json.dumps({"request": request, "response": response}, default=lambda model: model.model_dump(mode="json"))
    Path("logs").mkdir(exist_ok=True)
    with Path("logs/calls.jsonl").open("a", encoding="utf-8") as log:
        log.write(line + "\n")
    return response
