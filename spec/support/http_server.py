"""A server for the HTTP specs. It listens on three loopback ports (plain, another plain one, and TLS with the
certificate and key that it is given), prints them, and ends when its standard input does.

The query says how to answer; see Handler.answer. Each request is added to the log as a line."""
import gzip, http.server, ssl, sys, threading, time, urllib.parse

log_path, certificate, key = sys.argv[1:]
visits = {}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query, encoding="latin-1"))
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = [self.headers.get(name, "-") for name in ("Authorization", "X-Key", "Content-Type")]
        with open(log_path, "a") as log:
            print(self.command, *seen, sent or "-", file=log)
        visits[self.path] = visits.get(self.path, 0) + 1
        if visits[self.path] > int(query.get("times", 1000)):
            query = {}
        if "drop" in query:
            self.close_connection = True
            return
        body = query.get("body", "a\n1\n").encode("latin-1") + b"1234567\n" * int(query.get("rows", 0))
        self.send_response(int(query.get("status", 200)))
        for name in filter(str.istitle, query):
            self.send_header(name, query[name])
        if "gzip" in query:
            body = gzip.compress(body)[: -9 if query["gzip"] == "cut" else None]
            self.send_header("Content-Encoding", "gzip")
        if "chunks" in query:
            self.send_header("Transfer-Encoding", "chunked")
            ending = {"whole": b"0\r\n\r\n", "bad": b"zz\r\n", "cut": b""}[query["chunks"]]
            body = b"%x\r\n%s\r\n%s" % (len(body), body, ending)
        else:
            self.send_header("Content-Length", len(body) + int(query.get("short", 0)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
        time.sleep(float(query.get("stall", 0)))

    do_GET = do_POST = answer


servers = [http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(3)]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(certificate, key)
servers[2].socket = context.wrap_socket(servers[2].socket, server_side=True)
for server in servers:
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(*(server.server_port for server in servers), flush=True)
sys.stdin.read()
