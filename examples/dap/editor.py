#!/usr/bin/env python3
"""What an editor does with launch.json: editor.py FOLDER, where FOLDER holds the built orders program."""
import itertools
import json
import pathlib
import subprocess
import sys

adapter = subprocess.Popen(["dbg", "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
numbers = itertools.count(1)


def wait_for(**wanted):
    while True:
        length = int(adapter.stdout.readline().split(b":")[1])
        message = json.loads(adapter.stdout.read(length + 2))
        if not message.get("success", True):
            sys.exit(message["message"])
        if wanted.items() <= message.items():
            return message.get("body")


def ask(command, **arguments):
    seq = next(numbers)
    text = json.dumps({"seq": seq, "type": "request", "command": command, "arguments": arguments}).encode()
    adapter.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
    adapter.stdin.flush()
    return wait_for(request_seq=seq)


configuration = json.loads(pathlib.Path(__file__).with_name("launch.json").read_text())["configurations"][0]
configuration["program"] = configuration["program"].replace("${workspaceFolder}", sys.argv[1])

ask("initialize", adapterID="dbg")
ask("launch", **configuration)
wait_for(event="initialized")
ask("setFunctionBreakpoints", breakpoints=[{"name": "price", "condition": "o->quantity < 0"}])
ask("configurationDone")
thread = wait_for(event="stopped")["threadId"]
frame = ask("stackTrace", threadId=thread, levels=1)["stackFrames"][0]
print(frame["name"], "got order", ask("evaluate", expression="o->id", frameId=frame["id"], context="hover")["result"])
ask("disconnect")
adapter.wait()
