from pathlib import Path

from langsmith import Client


def export_runs(project_id):
    Path("logs").mkdir(exist_ok=True)
    with Path("logs/runs.jsonl").open("w", encoding="utf-8") as log:
        log.writelines(run.model_dump_json() + "\n" for run in Client().list_runs(project_id=project_id))
