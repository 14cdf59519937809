"""A script that runs a command, and prints its seconds and its peak memory in bytes.

The first argument is the number of seconds after which the command is stopped, or 0.
It is a small process of its own because a child's peak starts from the size of its parent.
"""

import resource
import signal
import subprocess
import sys
import time

if __name__ == "__main__":
    limit = float(sys.argv[1])
    start = time.perf_counter()
    with subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL) as child:
        signal.signal(signal.SIGALRM, lambda *_: child.kill())  # `wait` with a timeout would only poll
        signal.setitimer(signal.ITIMER_REAL, limit)
        status = child.wait()
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
    sys.exit(0 if 0 < limit <= seconds else status)
