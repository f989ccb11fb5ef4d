"""Downloads, from a server that these tests start. Nothing here reaches the real host."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import imageio.v3 as iio
import numpy as np
import pooch
import pytest
from helpers import spotted

import napari_micrograph as mg
from napari_micrograph.samples import downloads
from napari_micrograph.widgets import sample_layers

GREY = spotted()
PNG = iio.imwrite("<bytes>", np.dstack([GREY] * 3 + [np.full_like(GREY, 255)]), extension=".png")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.status:  # otherwise the connection drops without an answer
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.body = [], 200, PNG
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path)
        for name, source in downloads.SOURCES.items():
            served = source._replace(sha256=hashlib.sha256(PNG).hexdigest())
            monkeypatch.setitem(downloads.SOURCES, name, served)
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", downloads.SOURCES)
def test_a_sample_is_fetched_once_and_credited(server, name):
    function = getattr(mg, f"download_{name}")
    np.testing.assert_array_equal(function().image, GREY)
    server.status = None
    ((data, options, kind),) = getattr(sample_layers, f"open_download_{name}")()
    np.testing.assert_array_equal(data, GREY)
    assert server.asked == ["/" + downloads.SOURCES[name].path]
    assert kind == "image" and "CC" in options["metadata"]["about"]
    assert sample_layers.sample_title(function).endswith("(download)")


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (None, b"", "Check the internet connection"),
        (404, b"", "Could not download"),
        (200, b"<html>Sign in</html>", "wrong checksum"),
    ],
)
def test_a_failure_says_what_happened_and_keeps_nothing(server, tmp_path, status, body, message):
    server.status, server.body = status, body
    with pytest.raises(mg.InputError, match=message):
        mg.download_nuclei()
    assert not list(tmp_path.iterdir())


def test_a_damaged_copy_is_fetched_again(tmp_path):
    (tmp_path / "smear.png").write_bytes(PNG[:100])
    np.testing.assert_array_equal(mg.download_smear().image, GREY)
