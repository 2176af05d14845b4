"""An npm registry and a Python index on loopback, with packages that a test makes."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

NPM_LIFECYCLE = ("preinstall", "install", "postinstall", "preprepare", "prepare", "postprepare")
TOKEN = "registry-login-7c41d09e"
_LOGINS = (f"Bearer {TOKEN}", f"Basic {base64.b64encode(f'ci:{TOKEN}'.encode()).decode()}")


def tarball(top, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(f"{top}/{name}")
            info.size, info.mode = len(text.encode()), 0o755
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def wheel(name, version, files, requires=(), scripts=""):
    info = f"{name}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    files = files | {
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{scripts}\n",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD")))
    return buffer.getvalue()


class Registry(ThreadingHTTPServer):
    """Everything on it needs the login."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        self.broken = False
        self.stalls = {}
        """The paths that get no answer, each with what to call when it is asked for."""
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self):
        self.closed.set()
        super().server_close()

    def publish_npm(self, manifest, files, day=None):
        name, version = manifest["name"], manifest["version"]
        content = tarball("package", {"package.json": json.dumps(manifest), **files})
        path = f"/npm/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        before = json.loads(self.pages.get(f"/npm/{name}", "{}"))
        versions, times = before.get("versions", {}), before.get("time", {})
        times |= {version: f"{day}T12:00:00.000Z"} if day else {}
        versions[version] = manifest | {"dist": {"tarball": f"http://{self.address}{path}", "integrity": integrity}}
        document = {"name": name, "dist-tags": {"latest": version}, "versions": versions, "time": times}
        self.pages |= {path: content, f"/npm/{name}": json.dumps(document).encode()}
        return content

    def publish_python(self, filename, content, day=None):
        page = f"/simple/{filename.partition('-')[0]}/"
        dated = f' data-upload-time="{day}T12:00:00Z"' if day else ""
        link = f'<a href="../../files/{filename}#sha256={hashlib.sha256(content).hexdigest()}"{dated}>{filename}</a>'
        self.pages |= {f"/files/{filename}": content, page: self.pages.get(page, b"") + link.encode()}
        return content


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(unquote(self.path))
        if stalled := self.server.stalls.get(unquote(self.path)):
            stalled()
            self.server.closed.wait()
            return
        page = self.server.pages.get(unquote(self.path))
        allowed = self.headers["Authorization"] in _LOGINS
        status = 503 if self.server.broken else 401 if not allowed else 404 if page is None else 200
        self.send_response(status)
        self.end_headers()
        self.wfile.write(page if status == 200 else b"")

    def log_message(self, *_):
        pass
