from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver


def invoke_saved(builder, inputs, config):
    Path("logs").mkdir(exist_ok=True)
    with SqliteSaver.from_conn_string("logs/checkpoints.sqlite") as saver:
        return builder.compile(checkpointer=saver).invoke(inputs, config)
