"""Blender's end of the `blender` fixture: a Python console that reads and answers in lines of JSON."""

import ast
import importlib
import json
import os
import sys
import traceback
from pathlib import Path

from scripts.blender_process import install_extension, run_and_exit

HELPERS = ("helpers", "measures", "rigs", "sets", "blocking", "drawing", "crowds", "setting_up", "by_hand", "buttons")


def evaluate(source, namespace):
    """Run the statements, and return the last one's value if it is an expression."""
    module = ast.parse(source)
    last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, "<test>", "exec"), namespace)
    return last and eval(compile(ast.Expression(last.value), "<test>", "eval"), namespace)


def main():
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Blender prints to stdout from C
    install_extension(Path(sys.argv[1]))
    names = {}
    for module in HELPERS:
        names |= vars(importlib.import_module(module))
    # One test's variable must not hide a helper from the next.
    namespace = {**names, "restore_helpers": lambda: namespace.update(names)}
    for line in sys.stdin:
        source, variables = json.loads(line)
        namespace.update(variables)
        try:
            answer = json.dumps({"value": evaluate(source, namespace)}, default=to_json)
        except Exception:
            answer = json.dumps({"traceback": traceback.format_exc()})
        print(answer, file=answers)


def to_json(value):
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if hasattr(value, "__len__") else repr(value)


if __name__ == "__main__":
    run_and_exit(main)
