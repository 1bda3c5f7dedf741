"""Ports and HTTP servers on 127.0.0.1."""

import socket
import threading
from http.server import ThreadingHTTPServer

_reserved = []


def reserved_port():
    """It refuses connections until a server with SO_REUSEADDR listens there. The kernel offers it to nobody else."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _reserved.append(holder)
    return holder.getsockname()[1]


class WebServer(ThreadingHTTPServer):
    """Answers at `url` until it is closed."""

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
