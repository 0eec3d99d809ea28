"""For checkers that cannot send a token. Host and Origin are passed on as they came."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_ONE_HOP = ("connection", "transfer-encoding")


@contextmanager
def token_proxy(url, token):
    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = dict(self.headers) | {"Authorization": f"Bearer {token}"}
            with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as server:
                server.request(self.command, self.path, body, headers)
                response = server.getresponse()
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    if name.lower() not in _ONE_HOP:
                        self.send_header(name, value)
                self.end_headers()
                while chunk := response.read1():
                    self.wfile.write(chunk)

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()
