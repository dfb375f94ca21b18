"""Runs Claude Code against a stand-in for its API, and prints as JSON what it said and sent.

`real.py` starts this in a network namespace of its own, where only the stand-in can be reached.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_USAGE = {"input_tokens": 1, "output_tokens": 1}
_ANSWER = (
    {"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": _USAGE}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Done."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": _USAGE},
    {"type": "message_stop"},
)


def main():
    requests = []

    class StandIn(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.writelines(
                f"event: {it['type']}\ndata: {json.dumps(it)}\n\n".encode() for it in _ANSWER
            )

    # A new namespace starts with its loopback down.
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "ANTHROPIC_API_KEY": "stand-in",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Or it shortens the descriptions of a long list of skills.
        "SLASH_COMMAND_TOOL_CHAR_BUDGET": "400000",
    }
    command = [*sys.argv[1:], "--output-format", "stream-json", "--verbose"]
    said = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=False).stdout
    json.dump({"events": [json.loads(line) for line in said.splitlines()], "requests": requests}, sys.stdout)


if __name__ == "__main__":
    main()
