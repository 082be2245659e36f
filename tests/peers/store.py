"""A mock of a profile store, on a free port of loopback, which it writes to the file `port`.

The body of request N goes to `body.N`, and then its path to a line of `requests`.
"""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from pathlib import Path

numbers = count(1)


class Store(BaseHTTPRequestHandler):
    def do_POST(self):
        Path(f"body.{next(numbers)}").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        with open("requests", "a") as requests:
            print(self.path, file=requests)
        self.send_response(503 if Path("down").exists() else 200)
        self.end_headers()


server = HTTPServer(("127.0.0.1", 0), Store)
Path("port.new").write_text(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
