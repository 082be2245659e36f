"""interrupt.py COMMAND...: sends its process group SIGINT once it has printed a line, and prints its return code."""

import os
import signal
import subprocess
import sys

command = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, start_new_session=True)
command.stdout.readline()
os.killpg(command.pid, signal.SIGINT)
print(command.wait())
