# Computes for 0.3 s of CPU time and sleeps for 0.4 s. With an argument, a forked
# child does so.
import os
import sys
import time


def crunch():
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        for i in range(20000):
            i * i


# The C library has this name too.
def read():
    time.sleep(0.4)


def handle():
    if len(sys.argv) > 1 and os.fork():
        os.wait()
        return
    crunch()
    read()


handle()
print(os.getpid())
