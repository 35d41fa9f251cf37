#!/usr/bin/env python3
"""Drive dbg over JSON lines: drive.py PROGRAM, where PROGRAM is orders.c built with -g."""
import json
import subprocess
import sys

dbg = subprocess.Popen(["dbg", "--json", "--no-init"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def run(command):
    """Send a command, show the program's output meanwhile, and return the command's result."""
    print(command, file=dbg.stdin, flush=True)
    for line in dbg.stdout:
        record = json.loads(line)
        if record.get("event") == "output":
            print(record["data"]["text"], end="")
        elif record["type"] == "command" and "depth" not in record:
            if not record["ok"]:
                sys.exit(record["error"]["message"])
            return record.get("result")
    sys.exit("dbg ended early")


run(f"target create {json.dumps(sys.argv[1], ensure_ascii=False)}")
run("breakpoint set --name price --condition 'o->quantity < 0'")
stop = run("run")
order = {member["name"]: member["value"] for member in run("p *o")["children"]}
print(f"{stop['frame']['function']} got order {order['id']} with quantity {order['quantity']}")
print("exit status", run("continue")["status"])
dbg.stdin.close()
sys.exit(dbg.wait())
