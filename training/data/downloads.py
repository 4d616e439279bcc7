"""The one function that downloads a dataset's file, and the WMT test sets that sacreBLEU lists."""

import hashlib
import io
import re
import tarfile
from urllib.request import Request, urlopen

from sacrebleu import DATASETS
from tqdm import tqdm

TIMEOUT_SECONDS = 60.0  # without any data, not for the whole file
CHUNK_SIZE = 2**16


def download_url(url: str, checksum: str | None = None) -> bytes:
    """Return the content at `url`, verified against `checksum` as `verify_checksum` does.

    `DatasetStore.fetch_file` turns any failure into a `DataError`, and stores nothing.
    """
    request = Request(url, headers={"User-Agent": "landmark-zoo"})
    buffer = io.BytesIO()
    with (
        urlopen(request, timeout=TIMEOUT_SECONDS) as response,
        tqdm(
            desc=url.rpartition("/")[2],
            total=response.length,
            unit="B",
            unit_scale=True,
            delay=1,
            leave=False,
            disable=None,
        ) as progress_bar,
    ):
        while chunk := response.read(CHUNK_SIZE):
            progress_bar.update(buffer.write(chunk))
        if response.length:
            raise OSError(f"{url} ended {response.length:,} bytes early")
    return verify_checksum(buffer.getvalue(), checksum, url) if checksum else buffer.getvalue()


def verify_checksum(content: bytes, checksum: str, origin: str) -> bytes:
    """Return `content`, or raise `OSError` unless `checksum` is its MD5 or SHA-256."""
    algorithm = "md5" if len(checksum) == 32 else "sha256"
    if hashlib.new(algorithm, content, usedforsecurity=False).hexdigest() != checksum:
        raise OSError(f"{origin} has the wrong checksum. A sign-in page may have replaced it")
    return content


def read_archive_lines(archive: tarfile.TarFile, name_suffix: str) -> list[str]:
    """Return the lines of the member of `archive` whose name ends in `name_suffix`."""
    for member in archive:
        if member.name.endswith(name_suffix) and (stream := archive.extractfile(member)):
            return stream.read().decode().removesuffix("\n").split("\n")
    raise OSError(f"the archive has no member whose name ends in {name_suffix}")


def download_wmt_sentences(name: str) -> tuple[list[str], list[str]]:
    """Return the English and the French sentences of sacreBLEU's test set `name`.

    sacreBLEU's own download has no timeout, keeps a corrupt archive, and exits the process.
    """
    dataset = DATASETS[name]
    [url], [checksum] = dataset.data or [], dataset.md5 or []
    with tarfile.open(fileobj=io.BytesIO(download_url(url, checksum))) as archive:
        english, french = (
            [
                " ".join(match[1].split())
                for line in read_archive_lines(archive, member_name)
                if (match := re.match(r"<seg .*?>(.*)</seg>", line))
            ]
            for member_name in dataset.langpairs["en-fr"]
        )
    return english, french
