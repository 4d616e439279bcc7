"""Uses of a model across processes. `test_processes.py` runs this script with two threads."""

import gc
import http.server
import multiprocessing
import os
import sys
import threading
import urllib.request

import numpy as np

import zoo

IMAGE = np.random.default_rng(0).integers(0, 256, (1, 32, 32, 3), np.uint8)


class PredictionDataset:
    def __init__(self, model):
        self.model = model

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return self.model.predict(IMAGE)


def assert_child_succeeded(process_id):
    assert os.waitpid(process_id, 0)[1] == 0


def use_pool(models, expected, start_method):
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        np.testing.assert_allclose(pool.apply(models[0].predict, [IMAGE]), expected, atol=1e-6)


def use_data_loader(models, expected, start_method):
    from torch.utils.data import DataLoader

    dataset = PredictionDataset(models[0])
    for actual in DataLoader(dataset, None, num_workers=1, multiprocessing_context=start_method):
        np.testing.assert_allclose(actual, expected, atol=1e-6)


def use_preforking_server(models, expected, start_method):
    """Each worker answers one request, drops and reloads the model, and exits normally."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            content = models[0].predict(IMAGE).tobytes()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    def predict_until_stopped():
        while not is_stopped.is_set():
            models[0].predict(IMAGE)

    is_stopped = threading.Event()
    threading.Thread(target=predict_until_stopped).start()  # so that each fork interrupts a call
    server, worker_ids = http.server.HTTPServer(("127.0.0.1", 0), Handler), []
    for _ in range(2):
        if (process_id := os.fork()) == 0:
            server.handle_request()
            backend = models.pop().backend.name
            gc.collect()
            np.testing.assert_allclose(
                zoo.load("resnet-20", backend).predict(IMAGE), expected, atol=1e-6
            )
            sys.exit(0)
        worker_ids.append(process_id)
    is_stopped.set()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in worker_ids:
        content = opener.open(f"http://127.0.0.1:{server.server_port}").read()
        np.testing.assert_allclose(np.frombuffer(content, np.float32), expected[0], atol=1e-6)
    for process_id in worker_ids:
        assert_child_succeeded(process_id)


if __name__ == "__main__":
    backend, scenario, *start_methods = sys.argv[1:]
    models = [zoo.load("resnet-20", backend)]
    models[0].predict(IMAGE.repeat(16, 0))  # starts the thread pool, as one image does not
    expected = models[0].predict(IMAGE)
    for start_method in start_methods:
        globals()[f"use_{scenario}"](models, expected, start_method)
