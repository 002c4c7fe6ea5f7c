"""`python watchdog.py IMPORT_PATH MODULE ARGUMENT...` runs a module, and ends it when standard input closes.

That happens however Blender ends, so a crash leaves no pip behind. This is a script: the add-on does not import it.
"""

import os
import runpy
import sys
import threading


def exit_when_closed(descriptor: int) -> None:
    while os.read(descriptor, 1024):
        pass
    os._exit(1)


def main() -> None:
    # On Windows, a read that waits on standard input can hang the loading of a DLL. So wait on a copy.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=exit_when_closed, args=[lifeline], daemon=True).start()

    _, import_path, *sys.argv = sys.argv
    if import_path:
        sys.path.insert(0, import_path)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
