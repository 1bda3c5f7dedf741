"""The smallest flight-recorder dumps that the parser reads."""

DONE, WAITING = ("all_reduce", 8, "completed"), ("all_reduce", 8, "started")


def dump(calls, world):
    """Returns one rank's dump. Each call is a name, a size and a state."""
    entries = [
        {
            "process_group": ("0", "default_pg"),
            "collective_seq_id": number,
            "profiling_name": f"nccl:{name}",
            "input_sizes": [[size]],
            "input_dtypes": ["Float"],
            "state": state,
            "frames": [{"name": "step", "filename": "train.py", "line": 3}],
        }
        for number, (name, size, state) in enumerate(calls, 1)
    ]
    return {"version": "2.4", "pg_config": {"0": {"ranks": str(list(range(world)))}}, "entries": entries}
